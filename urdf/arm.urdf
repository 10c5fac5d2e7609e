<?xml version="1.0"?>
<!-- A 7-joint arm with a gripper, of the size and mass of a collaborative robot: 0.99 m of reach,
     and 18 kg that moves. It points straight up when every joint is at zero. -->
<robot name="arm">
  <material name="slate"><color rgba="0.45 0.48 0.53 1"/></material>
  <material name="steel"><color rgba="0.72 0.75 0.79 1"/></material>
  <material name="brass"><color rgba="0.90 0.72 0.30 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.0125"/>
      <geometry><cylinder radius="0.12" length="0.025"/></geometry>
      <material name="slate"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0775"/>
      <geometry><cylinder radius="0.08" length="0.105"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.14"/>
      <geometry><cylinder radius="0.082" length="0.02"/></geometry>
      <material name="brass"/>
    </visual>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.15"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="150" velocity="2.6"/>
    <dynamics damping="1.0"/>
  </joint>
  <!-- It only turns about z, and its inertia there includes the geared rotor's. -->
  <link name="turret">
    <inertial>
      <origin xyz="0 0.02 0.11"/>
      <mass value="4.0"/>
      <inertia ixx="0.31" ixy="0" ixz="0" iyy="0.31" iyz="0" izz="0.6"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.065"/>
      <geometry><cylinder radius="0.07" length="0.13"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="turret"/>
    <child link="shoulder"/>
    <origin xyz="0 0 0.19"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" effort="150" velocity="2.6"/>
    <dynamics damping="1.0"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 -0.02 0.06"/>
      <mass value="4.0"/>
      <inertia ixx="0.026" ixy="0" ixz="0" iyy="0.025" iyz="0" izz="0.012"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.078" length="0.18"/></geometry>
      <material name="slate"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.135"/>
      <geometry><cylinder radius="0.06" length="0.13"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="upper_arm_roll" type="revolute">
    <parent link="shoulder"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="90" velocity="2.8"/>
    <dynamics damping="0.6"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 -0.02 0.12"/>
      <mass value="3.0"/>
      <inertia ixx="0.019" ixy="0" ixz="0" iyy="0.018" iyz="0" izz="0.007"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.063" length="0.02"/></geometry>
      <material name="brass"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.085"/>
      <geometry><cylinder radius="0.055" length="0.13"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="elbow"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.3" upper="2.3" effort="90" velocity="2.8"/>
    <dynamics damping="0.6"/>
  </joint>
  <link name="elbow">
    <inertial>
      <origin xyz="0 0.02 0.06"/>
      <mass value="2.7"/>
      <inertia ixx="0.016" ixy="0" ixz="0" iyy="0.015" iyz="0" izz="0.006"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.064" length="0.15"/></geometry>
      <material name="slate"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.1225"/>
      <geometry><cylinder radius="0.048" length="0.135"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="forearm_roll" type="revolute">
    <parent link="elbow"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.19"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="40" velocity="3.5"/>
    <dynamics damping="0.15"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0.015 0.10"/>
      <mass value="1.7"/>
      <inertia ixx="0.009" ixy="0" ixz="0" iyy="0.0085" iyz="0" izz="0.003"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.051" length="0.02"/></geometry>
      <material name="brass"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.085"/>
      <geometry><cylinder radius="0.043" length="0.13"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="wrist_pitch" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0 0 0.19"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.1" upper="2.1" effort="30" velocity="3.5"/>
    <dynamics damping="0.1"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0 0 0.01"/>
      <mass value="1.6"/>
      <inertia ixx="0.004" ixy="0" ixz="0" iyy="0.003" iyz="0" izz="0.003"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.05" length="0.12"/></geometry>
      <material name="slate"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0625"/>
      <geometry><cylinder radius="0.038" length="0.045"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist"/>
    <child link="hand"/>
    <origin xyz="0 0 0.085"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0" upper="3.0" effort="15" velocity="4.0"/>
    <dynamics damping="0.02"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.05"/>
      <mass value="1.2"/>
      <inertia ixx="0.005" ixy="0" ixz="0" iyy="0.002" iyz="0" izz="0.0045"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.041" length="0.02"/></geometry>
      <material name="brass"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0475"/>
      <geometry><box size="0.06 0.15 0.055"/></geometry>
      <material name="slate"/>
    </visual>
    <visual>
      <origin xyz="0 0.05 0.11"/>
      <geometry><box size="0.025 0.014 0.07"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 -0.05 0.11"/>
      <geometry><box size="0.025 0.014 0.07"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.125"/>
  </joint>
  <link name="tool"/>
</robot>
