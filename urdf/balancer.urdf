<?xml version="1.0"?>
<!-- A desktop two-wheeled balancer. Its base floats: the root link is at the middle of the axle. -->
<robot name="balancer">
  <material name="slate"><color rgba="0.45 0.48 0.53 1"/></material>
  <material name="steel"><color rgba="0.72 0.75 0.79 1"/></material>
  <material name="brass"><color rgba="0.90 0.72 0.30 1"/></material>

  <link name="chassis">
    <inertial>
      <origin xyz="0 0 0.07"/>
      <mass value="0.8"/>
      <inertia ixx="0.0045" ixy="0" ixz="0" iyy="0.0034" iyz="0" izz="0.0017"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.09"/>
      <geometry><box size="0.06 0.15 0.22"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.09"/>
      <geometry><box size="0.06 0.15 0.22"/></geometry>
    </collision>
  </link>

  <joint name="battery_mount" type="fixed">
    <parent link="chassis"/>
    <child link="battery"/>
    <origin xyz="0 0 0.22"/>
  </joint>
  <link name="battery">
    <inertial>
      <mass value="0.3"/>
      <inertia ixx="0.00034" ixy="0" ixz="0" iyy="0.0001" iyz="0" izz="0.00036"/>
    </inertial>
    <visual>
      <geometry><box size="0.05 0.11 0.04"/></geometry>
      <material name="brass"/>
    </visual>
  </link>

  <!-- The IMU is under a shelf, so it is upside down, and its x axis points to the left. -->
  <joint name="imu_mount" type="fixed">
    <parent link="chassis"/>
    <child link="imu"/>
    <origin xyz="0.01 0.02 0.1" rpy="3.14159265 0 1.57079633"/>
  </joint>
  <link name="imu">
    <inertial>
      <mass value="0"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="left_wheel" type="continuous">
    <parent link="chassis"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.095 0"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.5" velocity="60"/>
    <dynamics damping="0.001"/>
  </joint>
  <link name="left_wheel">
    <inertial>
      <mass value="0.08"/>
      <inertia ixx="0.00006" ixy="0" ixz="0" iyy="0.00011" iyz="0" izz="0.00006"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.05" length="0.025"/></geometry>
      <material name="slate"/>
    </visual>
    <collision>
      <origin rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.05" length="0.025"/></geometry>
    </collision>
  </link>

  <joint name="right_wheel" type="continuous">
    <parent link="chassis"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.095 0"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.5" velocity="60"/>
    <dynamics damping="0.001"/>
  </joint>
  <link name="right_wheel">
    <inertial>
      <mass value="0.08"/>
      <inertia ixx="0.00006" ixy="0" ixz="0" iyy="0.00011" iyz="0" izz="0.00006"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.05" length="0.025"/></geometry>
      <material name="slate"/>
    </visual>
    <collision>
      <origin rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.05" length="0.025"/></geometry>
    </collision>
  </link>
</robot>
