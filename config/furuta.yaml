# A rotary (Furuta) pendulum, driven by a voltage and seen only through two encoders.
# K is in volts per radian, and per radian a second.
robot:
  urdf: ../urdf/furuta.urdf
  actuated: [arm]
  rate: 500

limits:
  effort: 10                    # volts
  position: {rod: [-0.6, 0.6]}  # beyond this it has fallen
  velocity: {rod: 40}

# A DC motor with a constant of 0.04 N m/A and a winding of 8 ohms.
drive:
  gain: 0.005                   # N m/V: the constant over the resistance
  back_emf: 0.04                # V s/rad
  dead_band: 0.03               # volts
  friction: {arm: 0.0001}       # N m
  delay: 0.002

sensors:
  resolution: 0.001534          # 4,096 counts a turn
  velocity: differenced
  velocity_filter: 30           # Hz

simulation:
  mass_scale: 1.1

# Catch the rod, swing the arm to a target, and take a tap on the rod.
manoeuvre:
  duration: 4
  offset: {rod: 0.08}
  moves:
    - {at: 0.8, to: {arm: 0.7}}
  pushes:
    - {at: 2.6, over: 0.05, link: rod, force: [0, 0.06, 0]}

gains:
  space: qr
  delay_margin: 0.004
  tolerances:
    position: {arm: 0.7, rod: 0.2}
    velocity: 4
    effort: 1.5
