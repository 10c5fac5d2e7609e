# config/pendulum.yaml from a start that barely balances: 38% of its LQR gains. They pass the screen,
# but the pole swings ever wider, to 0.4 rad by the end of the manoeuvre. At 37% it falls.
robot:
  urdf: ../urdf/pendulum.urdf
  actuated: [cart_x, cart_y]
  rate: 240

drive:
  lag: 0.02

sensors:
  position_noise: 0.0002
  velocity_noise: 0.002

simulation:
  mass_scale: 1.15

manoeuvre:
  duration: 6
  offset: {pole_x: 0.08, pole_y: -0.06}
  moves:
    - {at: 0.75, to: {cart_x: 0.5, cart_y: 0.3}}
  pushes:
    - {at: 3.5, over: 0.1, link: tip, force: [-0.5, 0.6, 0]}

gains:
  k:
    - [-3.68, 0, -33.32, 0, -4.82, 0, -7.42, 0]
    - [0, -3.65, 0, -28.89, 0, -4.6, 0, -6.39]
