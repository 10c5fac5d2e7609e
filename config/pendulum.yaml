# The inverted spherical pendulum: 8 states and 2 forces, so K has 16 entries. Units are SI.
robot:
  urdf: ../urdf/pendulum.urdf
  actuated: [cart_x, cart_y]
  rate: 240

drive:
  lag: 0.02

sensors:
  position_noise: 0.0002
  velocity_noise: 0.002

# The simulated robot is heavier than the model, as a real one would differ from it.
simulation:
  mass_scale: 1.15

# Catch a tilted pole, carry it to a target, and take a push on its tip.
manoeuvre:
  duration: 6
  offset: {pole_x: 0.08, pole_y: -0.06}
  moves:
    - {at: 0.75, to: {cart_x: 0.5, cart_y: 0.3}}
  pushes:
    - {at: 3.5, over: 0.1, link: tip, force: [-0.5, 0.6, 0]}

# The winner meets the start on a motion that it was not tuned on.
closing_manoeuvre:
  duration: 6
  offset: {pole_x: -0.05, pole_y: 0.08}
  moves:
    - {at: 0.75, to: {cart_x: -0.4, cart_y: 0.45}}
  pushes:
    - {at: 3.5, over: 0.1, link: tip, force: [0.6, 0.4, 0]}

gains:
  space: qr
  # Bryson's rule: the errors and the effort that are about equally unwelcome.
  tolerances:
    position: {cart_x: 0.5, cart_y: 0.5, pole_x: 0.2, pole_y: 0.2}
    velocity: 1
    effort: 5

# Enough for robot:=rehearsal. For a real robot, go through docs/hardware.md.
hardware:
  route: effort
  gravity: nobody
  safe_action: zero
  reset: manual
  capture: {cart_x: 0.3, cart_y: 0.3, pole_x: 0.06, pole_y: 0.06}
  homing: {speed: 0.4}
  settle: {still: 0.02}
  rehearsal: {slack: 0.2}
