<?xml version="1.0"?>
<!-- An x-y cart carrying a pole on a universal joint. A positive pole_x leans towards +x. -->
<robot name="pendulum">
  <material name="slate"><color rgba="0.45 0.48 0.53 1"/></material>
  <material name="steel"><color rgba="0.72 0.75 0.79 1"/></material>
  <material name="brass"><color rgba="0.90 0.72 0.30 1"/></material>

  <link name="base"/>

  <joint name="cart_x" type="prismatic">
    <parent link="base"/>
    <child link="gantry"/>
    <origin xyz="0 0 0.015"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1.2" upper="1.2" effort="20" velocity="4"/>
  </joint>
  <link name="gantry">
    <inertial>
      <mass value="0.5"/>
      <inertia ixx="0.24" ixy="0" ixz="0" iyy="0.0001" iyz="0" izz="0.24"/>
    </inertial>
    <visual>
      <geometry><box size="0.03 2.4 0.02"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="cart_y" type="prismatic">
    <parent link="gantry"/>
    <child link="cart"/>
    <origin xyz="0 0 0.045"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="1.2" effort="20" velocity="4"/>
  </joint>
  <link name="cart">
    <inertial>
      <mass value="1.0"/>
      <inertia ixx="0.0031" ixy="0" ixz="0" iyy="0.0031" iyz="0" izz="0.0054"/>
    </inertial>
    <visual>
      <geometry><box size="0.18 0.18 0.07"/></geometry>
      <material name="slate"/>
    </visual>
  </link>

  <joint name="pole_x" type="revolute">
    <parent link="cart"/>
    <child link="cross"/>
    <origin xyz="0 0 0.05"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.7" upper="0.7" effort="0" velocity="20"/>
  </joint>
  <link name="cross"/>

  <joint name="pole_y" type="revolute">
    <parent link="cross"/>
    <child link="pole"/>
    <axis xyz="-1 0 0"/>
    <limit lower="-0.7" upper="0.7" effort="0" velocity="20"/>
  </joint>
  <!-- A uniform rod, 0.8 m long. -->
  <link name="pole">
    <inertial>
      <origin xyz="0 0 0.4"/>
      <mass value="0.3"/>
      <inertia ixx="0.016" ixy="0" ixz="0" iyy="0.016" iyz="0" izz="0.00003"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.4"/>
      <geometry><cylinder radius="0.015" length="0.8"/></geometry>
      <material name="brass"/>
    </visual>
  </link>

  <joint name="tip_mount" type="fixed">
    <parent link="pole"/>
    <child link="tip"/>
    <origin xyz="0 0 0.8"/>
  </joint>
  <link name="tip">
    <visual>
      <geometry><sphere radius="0.03"/></geometry>
      <material name="brass"/>
    </visual>
  </link>
</robot>
