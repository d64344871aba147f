"""One cart of 28 kg, in each format. Its wheelbase is 1 m, and its wheels' radius 0.2 m."""

import numpy as np

from hapticd.meshes.primitives import PRIMITIVES

WHEELS = {"FL": (0.5, 0.4), "FR": (0.5, -0.4), "RL": (-0.5, 0.4), "RR": (-0.5, -0.4)}


def x3d(scene):
    return f'<X3D version="3.3"><Scene>{scene}</Scene></X3D>'


def metadata(**properties):
    rows = (f"""<MetadataString name="{k}" value='"{v}"'/>""" for k, v in properties.items())
    return f"<MetadataSet>{''.join(rows)}</MetadataSet>"


def paper():
    """Boxes and cylinders, with the properties as metadata."""
    scene = f'<Transform DEF="Body">{metadata(Mass=20)}<Shape><Box size=".6 .1 1"/></Shape>'
    scene += "</Transform>"
    for name, (x, y) in WHEELS.items():
        joint = metadata(Const1="Body", Const2=name, Limit2="-30, 30" if x > 0 else "0, 0")
        scene += f"""<Transform DEF="{name}" translation="{y} 0 {x}" rotation="0 0 1 1.5707963">
          {metadata(Mass=2)}<Shape><Cylinder radius=".2" height=".1"/></Shape></Transform>
          <Transform DEF="Const{name}" translation="{y} 0 {x}" scale=".01 .01 .01">
          {joint}<Shape><Box/></Shape></Transform>"""
    return x3d(scene)


def blender():
    """Meshes in Blender's own axes, facing its +y, and no properties. Also the TOML file."""
    defined = set()

    def mesh(name, kind, place, scale, turn):
        corners = PRIMITIVES[kind].reshape(-1, 3)
        index = " ".join(f"{i} {i + 1} {i + 2} -1" for i in range(0, len(corners), 3))
        group = f"""<Group DEF="group_ME_{kind}"><Shape><IndexedFaceSet coordIndex="{index} ">
          <Coordinate point="{" ".join(map(str, corners.ravel()))}"/></IndexedFaceSet></Shape>
          </Group>"""
        group = f'<Group USE="group_ME_{kind}"/>' if kind in defined else group
        defined.add(kind)
        return f"""<Transform rotation="0 0.707107 0.707107 3.141593">
          <Transform DEF="{name}_TRANSFORM" translation="{place}" scale="{scale}" rotation="{turn}">
          <Transform DEF="{name}_ifs_TRANSFORM">{group}</Transform></Transform></Transform>"""

    scene, toml = (
        mesh("Body", "box", "0 0 0", ".3 .5 .05", "0 0 1 0"),
        "format = 1\nBody.Mass = 20\n",
    )
    for name, (x, y) in WHEELS.items():
        scene += mesh(name, "cylinder", f"{-y} {x} 0", ".2 .2 .05", f"0 1 0 {np.pi / 2}")
        scene += mesh(f"Const_{name}", "box", f"{-y} {x} 0", ".01 .01 .01", f"1 0 0 {np.pi / 2}")
        toml += f'[{name}]\nMass = 2\n["Const.{name}"]\nConst1 = "Body"\nConst2 = "{name}"\n'
        toml += f"Limit2 = {[-30, 30] if x > 0 else [0, 0]}\n"
    return x3d(scene), toml


def vrml():
    """With its TOML file."""
    scene = "#VRML V2.0 utf8\nDEF Body Transform { children Shape { geometry Box { size .6 .1 1 }}}"
    toml = "format = 1\nBody.Mass = 20\n"
    for name, (x, y) in WHEELS.items():
        scene += f"""
          DEF {name} Transform {{ translation {y} 0 {x} rotation 0 0 1 1.5707963
            children Shape {{ geometry Cylinder {{ radius .2 height .1 }} }} }}
          DEF Const{name} Transform {{ translation {y} 0 {x} }}"""
        toml += f'[{name}]\nMass = 2\n[Const{name}]\nConst1 = "Body"\nConst2 = "{name}"\n'
        toml += f"Limit2 = {[-30, 30] if x > 0 else [0, 0]}\n"
    return scene, toml


def mjcf(rear="roll"):
    wheels = ""
    for name, (x, y) in WHEELS.items():
        steer = f'<joint name="{name}_steer" axis="0 0 1" range="-30 30"/>' * (x > 0)
        wheels += f"""<body pos="{x} {y} 0">{steer}
          <joint name="{name}_{"drive" if x > 0 else rear}" axis="0 {y} 0"/>
          <geom type="cylinder" size=".2 .05" zaxis="0 1 0" mass="2" friction=".6"/></body>"""
    return f"""<mujoco><option gravity="0 0 -9.81"/><worldbody><geom type="plane" size="9 9 1"/>
      <body pos="3 2 1"><freejoint/><geom type="box" size=".5 .3 .05" mass="20"/>{wheels}</body>
      </worldbody><actuator><motor name="old" joint="FL_drive"/></actuator>
      <sensor><actuatorfrc actuator="old"/></sensor></mujoco>"""


def urdf(body='<box size="1 .6 .1"/>'):
    def link(name, mass, shape="", turn=0):
        inertia = 'ixx=".04" iyy=".04" izz=".04" ixy="0" ixz="0" iyz="0"'
        solid = f'<collision><origin rpy="{turn} 0 0"/><geometry>{shape}</geometry></collision>'
        return f"""<link name="{name}"><inertial><mass value="{mass}"/><inertia {inertia}/>
          </inertial>{solid * bool(shape)}</link>"""

    def joint(name, kind, parent, child, place, axis):
        limit = '<limit lower="-.5236" upper=".5236" effort="1" velocity="1"/>' * (
            kind == "revolute"
        )
        return f"""<joint name="{name}" type="{kind}"><parent link="{parent}"/>
          <child link="{child}"/><origin xyz="{place}"/><axis xyz="{axis}"/>{limit}</joint>"""

    text = '<link name="base"/>' + link("body", 19, body)
    text += joint("footprint", "fixed", "base", "body", "0 0 0", "0 0 1")
    for name, (x, y) in WHEELS.items():
        text += link(name, 2, '<cylinder radius=".2" length=".1"/>', np.pi / 2)
        if x > 0:
            text += link(f"{name}_hub", 0.5)
            text += joint(
                f"{name}_steering", "revolute", "body", f"{name}_hub", f"{x} {y} 0", "0 0 1"
            )
            text += joint(
                f"{name}_drive_joint", "continuous", f"{name}_hub", name, "0 0 0", "0 1 0"
            )
        else:
            text += joint(f"{name}_joint", "continuous", "body", name, f"{x} {y} 0", "0 1 0")
    return f'<robot name="cart">{text}</robot>'
