"""The parser reads back whatever Godot 3 or 4 would write, and survives anything else."""

from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from anna.godot.project import Project
from anna.godot.projects.scene_text import SceneReader, sections

TRAPS = [
    '"',
    "\\",
    "\n",
    "]",
    ";",
    " ",
    "é",
    "a",
    '\n[node name="Fake" parent="."]\n',
    "\nspeed = 9\n",
    ' id="7"',
]
TEXTS = st.lists(st.sampled_from(TRAPS), max_size=6).map("".join)
NAMES = st.text("aZ1 é=][;'", min_size=1, max_size=5)
NODES = st.lists(st.tuples(NAMES, st.integers(0, 9), TEXTS), max_size=6, unique_by=lambda node: node[0])
FRAGMENTS = [
    *TRAPS,
    *("\0", "\n[node ", "\n[ext_resource ", '\n[sub_resource type="GDScript" ', "id=1 ", 'uid="uid://a" '),
    *(
        'path="a.tscn" ',
        'path="\0" ',
        'parent=".." ',
        "instance=ExtResource(1)",
        "\nscript = ExtResource( 1 )",
    ),
]


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def read(text, name="a.tscn"):
    Path(name).write_text(text, "utf-8", newline="")
    return SceneReader(Project(Path.cwd(), 4)).nodes(Path(name))


@given(NODES, st.sampled_from([3, 4]), st.sampled_from(["\n", "\r\n"]))
def test_a_written_scene_is_read_back(drawn, major, newline):
    groups = 'groups=[\n"x",\n]' if major == 3 else 'groups=["x"]'
    resources, nodes, expected = [], ['[node name="Root" type="Node"]'], {".": ({}, ())}
    for number, (name, parent_number, text) in enumerate(drawn):
        parent = list(expected)[parent_number % len(expected)]
        key = number if major == 3 else f'"GDScript_{number}"'
        properties = {"text": quoted(text), "script": f"SubResource( {key} )"}
        resources += [f'[sub_resource type="GDScript" id={key}]', f"script/source = {quoted(text)}"]
        nodes += ['; a "comment', f'[node name={quoted(name)} type="Node" parent={quoted(parent)} {groups}]']
        nodes += [f"{each} = {value}" for each, value in properties.items()]
        expected[f"{parent}/{name}".removeprefix("./")] = (properties, (text,))
    found = read("\n".join(["\ufeff[gd_scene format=2]", *resources, *nodes]).replace("\n", newline))
    assert {path: (node.properties, node.scripts) for path, node in found.items()} == expected
    assert {node.type for node in found.values()} == {"Node"}


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
@example(
    '[ext_resource path="\0" uid="uid://a" id=1]\n[node instance=ExtResource(1)]\nscript = ExtResource(1)'
)
@example('[ext_resource path="a.tscn" id=1]\n[node instance=ExtResource(1)]')
def test_a_damaged_scene_raises_nothing(text):
    assert len(read(text)) <= len(list(sections(text)))


def test_an_instance_brings_its_nodes_and_scripts_and_takes_overrides():
    Path("base.gd").write_text("class_name Walker\nextends Node")
    Path("hero.gd").write_text('# extends "none.gd"\nextends Walker')
    read(
        '[ext_resource path="hero.gd" id=1]\n[node name="Hero" type="Node"]\nscript = ExtResource( 1 )\n'
        '[node name="Eye" type="Camera" parent="."]\nfov = 70\nfar = 9',
        "hero.tscn",
    )
    nodes = read(
        '[ext_resource path="res://hero.tscn" id="1_a"]\n[node name="Level" type="Node"]\n'
        '[node name="A" parent="." instance=ExtResource("1_a")]\n[node name="Eye" parent="A"]\nfov = 90\n'
        '[node name="B" parent="." instance=ExtResource("1_a")]\nscript = null'
    )
    assert nodes["A"].instance_of == Path("hero.tscn").resolve()
    assert (len(nodes["A"].scripts), nodes["B"].scripts) == (2, ())
    assert (nodes["A/Eye"].type, nodes["A/Eye"].properties) == ("Camera", {"fov": "90", "far": "9"})
    assert nodes["B/Eye"].properties["fov"] == "70"
