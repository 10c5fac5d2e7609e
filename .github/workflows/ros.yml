# Not yet run: this has been checked with actionlint only.
name: ROS 2

on: [push, pull_request]

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  colcon:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    container: ros:${{ matrix.distro }}-ros-base
    env:
      DEBIAN_FRONTEND: noninteractive
      PIP_BREAK_SYSTEM_PACKAGES: "1"
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/hpl_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y python3-pip
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
      - name: Build, and run an oracle study
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
          # shellcheck source=/dev/null
          source install/setup.bash
          ros2 launch hpl_ros pendulum.launch.py judge:=oracle study:=study
          hpl status study --json | grep '"finished": true'
