# A 7-joint arm that lifts a part and sets it down: 14 states and 7 torques, so K has 98 entries.
# Units are SI.
robot:
  urdf: ../urdf/arm.urdf
  payload: {link: tool, mass: 0.5}
  rate: 200

drive:
  lag: 0.006
  friction:
    {shoulder_pan: 0.3, shoulder_lift: 0.3, upper_arm_roll: 0.15, elbow: 0.15,
     forearm_roll: 0.03, wrist_pitch: 0.03, wrist_roll: 0.003}

sensors:
  position_noise: 0.0001
  velocity_noise: 0.02

# The simulated arm is heavier than the model, so the feed-forward does not quite hold it up.
simulation:
  mass_scale: 1.03

# Take hold from a little off the mark, lift, reach across and down, and take a push on the tool.
manoeuvre:
  duration: 4
  start: {shoulder_pan: -0.6, shoulder_lift: 0.6, elbow: 1.5, wrist_pitch: 0.9}
  offset: {shoulder_pan: 0.07, shoulder_lift: 0.07, elbow: 0.06, wrist_pitch: 0.05}
  moves:
    - at: 0.4
      over: 1.0
      to: {shoulder_pan: -0.1, shoulder_lift: 0.4, upper_arm_roll: 0.2, elbow: 1.3}
    - at: 1.3
      over: 1.1
      to: {shoulder_pan: 0.6, shoulder_lift: 0.6, upper_arm_roll: 0.3, elbow: 1.1, wrist_pitch: 1.2,
           forearm_roll: -0.4, wrist_roll: 0.8}
  pushes:
    - {at: 3.0, over: 0.1, link: tool, force: [-6, 12, -12]}

# The winner meets the start on a motion that it was not tuned on.
closing_manoeuvre:
  duration: 4
  start: {shoulder_pan: 0.7, shoulder_lift: 0.45, elbow: 1.6, wrist_pitch: 1.0}
  offset: {shoulder_pan: -0.06, shoulder_lift: 0.06, elbow: -0.07, wrist_pitch: 0.05}
  moves:
    - at: 0.4
      over: 1.0
      to: {shoulder_pan: 0.2, shoulder_lift: 0.3, elbow: 1.3, forearm_roll: 0.3}
    - at: 1.3
      over: 1.1
      to: {shoulder_pan: -0.4, shoulder_lift: 0.65, upper_arm_roll: -0.25, elbow: 1.2,
           wrist_pitch: 1.2, wrist_roll: -0.7}
  pushes:
    - {at: 3.0, over: 0.1, link: tool, force: [12, 10, 10]}

gains:
  space: qr
  delay_margin: 0.005
  # Bryson's rule, with efforts in proportion to the inertia that each joint moves.
  tolerances:
    position: 0.05
    velocity: 2
    effort:
      {shoulder_pan: 20, shoulder_lift: 22, upper_arm_roll: 6, elbow: 8,
       forearm_roll: 1.2, wrist_pitch: 1.2, wrist_roll: 0.15}
  # Eight knobs in place of 21 weights, or of 14 gains: few enough for 30 judgments.
  knobs:
    qr:
      - {name: pan stiffness, entries: [position.shoulder_pan, position.upper_arm_roll]}
      - {name: lift stiffness, entries: [position.shoulder_lift]}
      - {name: elbow stiffness, entries: [position.elbow]}
      - {name: wrist stiffness, entries: [position.forearm_roll, position.wrist_*]}
      - {name: pan damping, entries: [velocity.shoulder_pan, velocity.upper_arm_roll]}
      - {name: lift damping, entries: [velocity.shoulder_lift]}
      - {name: elbow damping, entries: [velocity.elbow]}
      - {name: wrist damping, entries: [velocity.forearm_roll, velocity.wrist_*]}
    pd:
      - {name: pan p, entries: [p.shoulder_pan, p.upper_arm_roll]}
      - {name: lift p, entries: [p.shoulder_lift]}
      - {name: elbow p, entries: [p.elbow]}
      - {name: wrist p, entries: [p.forearm_roll, p.wrist_*]}
      - {name: pan d, entries: [d.shoulder_pan, d.upper_arm_roll]}
      - {name: lift d, entries: [d.shoulder_lift]}
      - {name: elbow d, entries: [d.elbow]}
      - {name: wrist d, entries: [d.forearm_roll, d.wrist_*]}

# Enough for robot:=rehearsal. For a real robot, go through docs/hardware.md.
hardware:
  route: gains
  gravity: robot
  safe_action: hold
  capture: 0.3
  homing: {speed: 0.8}
  rehearsal: {slack: 0.2}
