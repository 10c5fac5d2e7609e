"""Package metadata. It stays out of pyproject.toml, whose [project] table breaks colcon."""

from glob import glob

from setuptools import find_packages, setup

# rclpy brings action_msgs, lifecycle_msgs and rosgraph_msgs.
# control_msgs and tf2_msgs have no wheel.
ROS_WHEELS = [
    "ros-rclpy[fastrtps]",
    "ros-diagnostic-msgs",
    "ros-nav-msgs",
    "ros-sensor-msgs",
    "ros-std-msgs",
    "ros-std-srvs",
    "ros-trajectory-msgs",
]

setup(
    name="hpl_ros",
    version="0.1.1",
    description="Tune a robot's controller from an operator's preferences, on ROS 2.",
    license="Apache-2.0",
    packages=find_packages(include=["hpl_ros*"]),
    package_data={
        "": ["py.typed", "templates/*", "templates/controller/*", "templates/controller/src/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/hpl_ros"]),
        ("share/hpl_ros", ["package.xml"]),
        ("share/hpl_ros/config", glob("config/*.*")),
        ("share/hpl_ros/launch", glob("launch/*.launch.py")),
        ("share/hpl_ros/urdf", glob("urdf/*.urdf")),
    ],
    python_requires=">=3.10",
    install_requires=[
        "click>=8.0",
        "defusedxml",
        "jinja2>=3.0",
        "joblib",
        "matplotlib>=3.5",
        "numpy>=1.21",
        "pybullet>=3.2",
        "pycollada",
        # Before 2.13, pydantic.v1 does not work on Python 3.14.
        "pydantic>=1.8; python_version < '3.14'",
        "pydantic>=2.13; python_version >= '3.14'",
        "PyQt5>=5.15",
        "pyqtgraph>=0.12",
        "rich>=11",
        "rosbags",
        "ruamel.yaml>=0.17",
        "scipy>=1.8",
        # trimesh 5 cannot be imported with Ubuntu 22.04's NumPy, though it claims that it can.
        "trimesh>=4.6,<5; python_version < '3.11'",
        "trimesh>=4.6; python_version >= '3.11'",
        "xacro",
    ],
    extras_require={
        "standalone": ROS_WHEELS,
        "cluster": ["distributed"],
        "test": ["control>=0.9", "hypothesis", "psutil", "pytest<9", "pytest-qt"],
    },
    entry_points={"console_scripts": ["hpl = hpl_ros.cli.main:main"]},
    zip_safe=False,
)
