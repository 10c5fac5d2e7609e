<?xml version="1.0"?>
<!-- A desktop rotary (Furuta) pendulum. A motor turns the arm; the rod is upright at zero. -->
<robot name="furuta">
  <material name="slate"><color rgba="0.45 0.48 0.53 1"/></material>
  <material name="steel"><color rgba="0.72 0.75 0.79 1"/></material>
  <material name="brass"><color rgba="0.90 0.72 0.30 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.05"/>
      <geometry><box size="0.1 0.1 0.1"/></geometry>
      <material name="slate"/>
    </visual>
  </link>

  <joint name="arm" type="revolute">
    <parent link="base"/>
    <child link="arm"/>
    <origin xyz="0 0 0.115"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" effort="0.05" velocity="40"/>
    <dynamics damping="0.0003"/>
  </joint>
  <link name="arm">
    <inertial>
      <origin xyz="0.04 0 0"/>
      <mass value="0.1"/>
      <inertia ixx="0.00001" ixy="0" ixz="0" iyy="0.00007" iyz="0" izz="0.00007"/>
    </inertial>
    <visual>
      <geometry><cylinder radius="0.016" length="0.03"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.05 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.004" length="0.07"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="rod" type="continuous">
    <parent link="arm"/>
    <child link="rod"/>
    <origin xyz="0.09 0 0"/>
    <axis xyz="1 0 0"/>
    <dynamics damping="0.00001"/>
  </joint>
  <link name="rod">
    <inertial>
      <origin xyz="0 0 0.075"/>
      <mass value="0.025"/>
      <inertia ixx="0.000047" ixy="0" ixz="0" iyy="0.000047" iyz="0" izz="0.0000003"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.075"/>
      <geometry><cylinder radius="0.005" length="0.15"/></geometry>
      <material name="brass"/>
    </visual>
  </link>
</robot>
