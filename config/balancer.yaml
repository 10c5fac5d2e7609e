# A two-wheeled balancer. Its states are travel (m), pitch and yaw (rad), and their velocities.
# Its commands are a force, travel, and a torque, yaw. Each wheel's torque is
# 0.025 travel - 0.263 yaw on the left, and 0.025 travel + 0.263 yaw on the right.
robot:
  urdf: ../urdf/balancer.urdf
  wheels: [left_wheel, right_wheel]
  wheel_radius: 0.05
  actuated: [travel, yaw]
  rate: 250

limits:
  position: {pitch: [-0.6, 0.6]}  # beyond this it has fallen
  velocity: {pitch: 10}

drive:
  lag: 0.004

sensors:
  position_noise: {travel: 0.00005, pitch: 0.001, yaw: 0.0005}
  velocity_noise: {travel: 0.005, pitch: 0.01, yaw: 0.02}

simulation:
  mass_scale: 1.05

# Catch itself, drive ahead, turn, and take a tap on the battery.
manoeuvre:
  duration: 6
  offset: {pitch: 0.06}
  moves:
    - {at: 0.6, over: 2, to: {travel: 0.4}}
    - {at: 2.4, over: 1.2, to: {yaw: 1.0}}
  pushes:
    - {at: 4.0, over: 0.1, link: battery, force: [1.5, 0, 0]}

gains:
  space: qr
  delay_margin: 0.004
  tolerances:
    position: {travel: 0.1, pitch: 0.2, yaw: 0.3}
    velocity: {travel: 1, pitch: 3, yaw: 4}
    effort: {travel: 1.5, yaw: 0.1}

# Enough for robot:=rehearsal. For a real robot, go through docs/balancer.md.
hardware:
  route: effort
  gravity: nobody
  safe_action: zero
  reset: manual
  homing: {speed: {travel: 0.25, yaw: 0.8}}
  settle: {still: 0.02}
  rehearsal: {slack: 0.2}
