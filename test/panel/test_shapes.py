"""A URDF's polygons, against PyBullet's kinematics and against geometry."""

from pathlib import Path

import numpy as np
import pybullet
import pybullet_data
import pytest
import trimesh
from scipy.spatial import ConvexHull

from hpl_ros import Performance, Task
from hpl_ros.judging.scenes import make_scene
from hpl_ros.panel.render.orbit_camera import OrbitCamera
from hpl_ros.panel.render.polygons import back_to_front
from hpl_ros.panel.render.renderers import make_renderer
from hpl_ros.robot.model.kinematics import KinematicTree
from hpl_ros.robot.model.urdf import parse_urdf
from hpl_ros.robot.model.urdf_file import read_urdf
from hpl_ros.robot.visual import VisualModel

IIWA = Path(pybullet_data.getDataPath()) / "kuka_iiwa" / "model.urdf"
FINGERS = """<robot><link name="palm"/><link name="a"/><link name="b"/><link name="c"/>
<joint name="b" type="prismatic"><parent link="palm"/><child link="b"/><axis xyz="0 2 0"/>
  <mimic joint="a" multiplier="-2" offset="0.1"/></joint>
<joint name="a" type="prismatic"><parent link="palm"/><child link="a"/></joint>
<joint name="c" type="prismatic"><parent link="palm"/><child link="c"/><origin xyz="0 0 1"/></joint>
</robot>"""


def one_link(geometry, folder=Path(), material=""):
    urdf = f"""<robot><material name="red"><color rgba="1 0 0 1"/></material><link name="base"/>
    <joint name="j" type="continuous"><parent link="base"/><child link="arm"/></joint>
    <link name="arm"><inertial><origin xyz="0 0 0.25"/></inertial>
    <visual><geometry>{geometry}</geometry>{material}</visual></link></robot>"""
    return VisualModel(urdf, ["j"], folder / "robot.urdf")


def volume(shapes):
    """By the divergence theorem, which gives the right sign only if every face looks outwards."""
    corners = shapes.vertices[shapes.faces]
    return (np.linalg.det(corners[:, :3]).sum() + np.linalg.det(corners[:, [0, 2, 3]]).sum()) / 6


def test_frames_agree_with_pybullet():
    urdf = parse_urdf(read_urdf(IIWA))
    skeleton = KinematicTree(urdf, [joint.name for joint in urdf.moving])
    poses = np.random.default_rng(0).uniform(-2, 2, (3, 7))
    on = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    robot = pybullet.loadURDF(str(IIWA), flags=pybullet.URDF_IGNORE_VISUAL_SHAPES, **on)
    for pose, frames in zip(poses, skeleton.frames(poses), strict=True):
        for joint, position in enumerate(pose):
            pybullet.resetJointState(robot, joint, position, **on)
        *_, place, turn = pybullet.getLinkState(robot, 6, computeForwardKinematics=True, **on)
        rotation = np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))
        assert frames[-1, :3] == pytest.approx(np.column_stack([rotation, place]), abs=1e-5)
    pybullet.disconnect(**on)


def test_a_mimic_follows_its_leader_and_a_locked_joint_stays():
    skeleton = KinematicTree(parse_urdf(FINGERS), ["a"], locked=["c"])
    places = dict(zip(skeleton.links, skeleton.frames(np.array([0.3]))[:, :3, 3], strict=True))
    expected = [[0.3, 0, 0], [0, -0.5, 0], [0, 0, 1]]
    assert np.array([places[name] for name in "abc"]) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("geometry", "expected"),
    [
        ('<box size="1 2 3"/>', 6),
        ('<cylinder radius="2" length="3"/>', 12 * np.pi),
        ('<sphere radius="2"/>', 32 * np.pi / 3),
    ],
)
def test_primitives_are_closed_and_of_their_size(geometry, expected):
    shapes = one_link(geometry, material='<material name="red"/>')
    assert volume(shapes) == pytest.approx(expected, rel=0.1)
    assert (shapes.colours == [1, 0, 0]).all()


@pytest.mark.parametrize("suffix", ["stl", "obj", "dae"])
def test_a_fine_mesh_keeps_its_size_with_few_faces(tmp_path, suffix):
    trimesh.creation.icosphere(4).export(tmp_path / f"ball.{suffix}")
    shapes = one_link(f'<mesh filename="ball.{suffix}" scale="1 2 -1"/>', tmp_path)
    assert len(shapes.faces) < 300
    assert volume(shapes) == pytest.approx(8 * np.pi / 3, rel=0.1)


def test_a_collada_file_in_millimetres_is_drawn_in_metres(tmp_path):
    text = trimesh.creation.box([100, 200, 300]).export(file_type="dae").decode()
    unit = '<unit name="millimeter" meter="0.001"/></asset>'
    (tmp_path / "box.dae").write_text(text.replace("</asset>", unit, 1))
    shapes = one_link('<mesh filename="box.dae"/>', tmp_path)
    assert np.ptp(shapes.vertices, axis=0) == pytest.approx([0.1, 0.2, 0.3])


def test_a_bent_mesh_is_not_filled_in(tmp_path):
    bars = [trimesh.creation.box(bounds=[[0, 0, 0], far]) for far in ([8, 1, 1], [1, 6, 1])]
    bent = trimesh.util.concatenate(bars)
    bent.export(tmp_path / "bent.stl")
    shapes = one_link('<mesh filename="bent.stl"/>', tmp_path)
    assert 12 < volume(shapes) < 0.7 * ConvexHull(bent.vertices).volume


@pytest.mark.parametrize(
    "geometry",
    ['<mesh filename="absent.stl"/>', '<mesh filename="junk.dae"/>', '<box size="big"/>', ""],
)
def test_a_link_with_no_usable_visual_is_a_stick(tmp_path, geometry):
    (tmp_path / "junk.dae").write_text("junk")
    shapes = one_link(geometry, tmp_path)
    assert np.ptp(shapes.vertices, axis=0) == pytest.approx([0, 0, 0.5], abs=0.02)
    assert shapes.tip_point == pytest.approx([0, 0, 0.5])
    assert len(shapes.missing) == ("mesh" in geometry)


@pytest.mark.parametrize("along", [-1, 0, 1])
def test_the_cart_is_painted_over_its_rail_wherever_it_is(along):
    shapes, camera = VisualModel.of(Task.load("pendulum")), OrbitCamera()
    frames = shapes.skeleton.frames(np.array([0, along, 0, 0.0]))
    world = shapes.world(frames)
    order = back_to_front(shapes, frames, world, camera.project(world, (400, 400)), camera.eye)
    links = [shapes.skeleton.links[link] for link in shapes.owners[shapes.firsts[order]]]
    assert links.index("gantry") < links.index("cart") < links.index("pole")


def test_the_camera_frames_a_whole_arm_whose_last_joint_slides(qapp):
    urdf = """<robot><link name="base"/><link name="arm"/><link name="quill"/>
    <joint name="turn" type="continuous"><parent link="base"/><child link="arm"/></joint>
    <joint name="lift" type="prismatic"><parent link="arm"/><child link="quill"/>
      <origin xyz="2 0 0"/><limit lower="-1" upper="1"/></joint></robot>"""
    spec = {"robot": {"urdf": "scara.urdf"}, "manoeuvre": {"duration": 1}}
    spec["gains"] = {"bandwidth": 1}
    scene, camera = make_scene({"spec": spec, "urdf": urdf}), OrbitCamera()
    still = Performance([0], *np.zeros((2, 1, 4)), np.zeros((1, 2)))
    make_renderer(scene, camera).prepare([scene.drawn(still)], "nominal")
    base_and_tip = camera.project(np.array([[0, 0, 0], [2, 0, 0]]), (100, 100))
    assert ((base_and_tip > 0) & (base_and_tip < 100)).all()
