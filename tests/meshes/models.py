"""One tetrahedron, whose edges along the axes are 1, 2 and 3, in several formats."""

import io
import zipfile

POINTS = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]
FACES = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (0, 3, 2)]


def words(rows, between=" ", before=""):
    return between.join(before + " ".join(map(str, row)) for row in rows)


OFF = "OFF\n4 4 6\n" + words(POINTS, "\n") + "\n" + words(FACES, "\n", "3 ") + "\n"


def collada(unit=1, up="Z_UP", place=""):
    return f"""<?xml version="1.0"?>
    <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
    <asset><unit meter="{unit}"/><up_axis>{up}</up_axis></asset>
    <library_materials><material id="m"><instance_effect url="#no"/></material></library_materials>
    <library_geometries><geometry id="g"><mesh><source id="p">
    <float_array id="a" count="12">{words(POINTS)}</float_array><technique_common>
    <accessor source="#a" count="4" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
    </source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
    <triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/><p>{words(FACES)}</p>
    </triangles></mesh></geometry></library_geometries><library_visual_scenes>
    <visual_scene id="s"><node>{place}<instance_geometry url="#g"/></node></visual_scene>
    </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def three_mf(unit="", item='objectid="1"', more=""):
    """Its object lies in another part of the archive than its build plate."""
    schema = "http://schemas.microsoft.com/3dmanufacturing"
    model = f'<model xmlns="{schema}/core/2015/02" xmlns:p="{schema}/production/2015/06" {unit}>'
    points = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in POINTS)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in FACES)
    mesh = f"<mesh><vertices>{points}</vertices><triangles>{faces}</triangles></mesh>{more}"
    link = f'<Relationship Target="/3D/a.model" Type="{schema}/2013/01/3dmodel"/>'
    return zipped(
        {
            "_rels/.rels": f"<Relationships>{link}</Relationships>",
            "3D/a.model": f'{model}<build><item {item} p:path="/3D/b.model"/></build></model>',
            "3D/b.model": f'{model}<resources><object id="1">{mesh}</object></resources></model>',
        }
    )


def step():
    """A ball of radius 20 mm about (0, 0, 50) mm, since that needs no edges."""
    entities = [
        "CARTESIAN_POINT('',(0.,0.,50.))",
        "AXIS2_PLACEMENT_3D('',#1,$,$)",
        "SPHERICAL_SURFACE('',#2,20.)",
        "CARTESIAN_POINT('',(0.,0.,30.))",
        "VERTEX_POINT('',#4)",
        "VERTEX_LOOP('',#5)",
        "FACE_BOUND('',#6,.T.)",
        "ADVANCED_FACE('',(#7),#3,.T.)",
        "CLOSED_SHELL('',(#8))",
        "MANIFOLD_SOLID_BREP('',#9)",
        "(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))",
        "(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#11))"
        "REPRESENTATION_CONTEXT('',''))",
        "ADVANCED_BREP_SHAPE_REPRESENTATION('',(#10),#12)",
        "APPLICATION_CONTEXT('')",
        "PRODUCT_CONTEXT('',#14,'')",
        "PRODUCT('ball','ball','',(#15))",
        "PRODUCT_DEFINITION_FORMATION('','',#16)",
        "PRODUCT_DEFINITION_CONTEXT('',#14,'')",
        "PRODUCT_DEFINITION('','',#17,#18)",
        "PRODUCT_DEFINITION_SHAPE('','',#19)",
        "SHAPE_DEFINITION_REPRESENTATION(#20,#13)",
    ]
    data = "".join(f"#{n}={each};\n" for n, each in enumerate(entities, 1))
    header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');"
    header += "FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    return f"ISO-10303-21;\nHEADER;{header}ENDSEC;\nDATA;\n{data}ENDSEC;\nEND-ISO-10303-21;\n"
