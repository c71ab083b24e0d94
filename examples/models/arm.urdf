<?xml version="1.0"?>
<robot name="arm">
  <link name="base">
    <inertial>
      <origin xyz="0 0 0.040"/>
      <mass value="4"/>
      <inertia ixx="0.015467" ixy="0" ixz="0" iyy="0.015467" iyz="0" izz="0.026667"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/base.stl"/></geometry>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/base.stl"/></geometry>
    </collision>
  </link>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.068"/>
      <mass value="2.5"/>
      <inertia ixx="0.007483" ixy="0" ixz="0" iyy="0.006853" iyz="0" izz="0.006630"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/turret.stl"/></geometry>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/turret.stl"/></geometry>
    </collision>
  </link>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.172"/>
      <mass value="2"/>
      <inertia ixx="0.021389" ixy="0" ixz="0" iyy="0.021133" iyz="0" izz="0.003077"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/upper_arm.stl"/></geometry>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/upper_arm.stl"/></geometry>
    </collision>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.140"/>
      <mass value="1"/>
      <inertia ixx="0.006981" ixy="0" ixz="0" iyy="0.006981" iyz="0" izz="0.000988"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/forearm.stl"/></geometry>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><mesh filename="arm/forearm.stl"/></geometry>
    </collision>
  </link>
  <!-- The gripper is made of primitives, so it needs no mesh. -->
  <link name="gripper">
    <inertial>
      <origin xyz="0 0 0.065"/>
      <mass value="0.4"/>
      <inertia ixx="0.000750" ixy="0" ixz="0" iyy="0.000510" iyz="0" izz="0.000300"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.018" length="0.04"/></geometry>
    </visual>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><box size="0.03 0.09 0.02"/></geometry>
    </visual>
    <visual>
      <origin xyz="0 0.034 0.1"/>
      <geometry><box size="0.02 0.012 0.06"/></geometry>
    </visual>
    <visual>
      <origin xyz="0 -0.034 0.1"/>
      <geometry><box size="0.02 0.012 0.06"/></geometry>
    </visual>
    <collision>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.018" length="0.04"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><box size="0.03 0.09 0.02"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.034 0.1"/>
      <geometry><box size="0.02 0.012 0.06"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.034 0.1"/>
      <geometry><box size="0.02 0.012 0.06"/></geometry>
    </collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.08" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="60" velocity="2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.08" rpy="0 -0.35 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="1.2" effort="60" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.3" rpy="0 1.55 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="30" velocity="2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="gripper"/>
    <origin xyz="0 0 0.25" rpy="0 0.9 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="10" velocity="2"/>
  </joint>
</robot>
