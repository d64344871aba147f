from hapticd_gui.tab import Tab


class SimulationTab(Tab):
    def __init__(self, session, flat):
        super().__init__(session)
