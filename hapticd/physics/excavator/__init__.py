"""An excavator and the soil that it digs. This runs beside the servo loop, not in it."""
