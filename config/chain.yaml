# A chain of 50 masses and springs, 20 of them driven: 100 states, so K has 2,000 entries.
# The plant is dx/dt = A x + B u; examples/chain_matrices.py wrote the two files. Units are SI.
robot:
  a: chain_a.csv
  b: chain_b.csv
  # Naming the positions says that the other half of the state is their velocities.
  joints:
    [m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19, m20,
     m21, m22, m23, m24, m25, m26, m27, m28, m29, m30, m31, m32, m33, m34, m35, m36, m37, m38,
     m39, m40, m41, m42, m43, m44, m45, m46, m47, m48, m49, m50]
  # B has a column for every mass, so that all can be pushed. These are the ones that K drives.
  actuated:
    [u1, u4, u6, u9, u11, u13, u16, u19, u21, u24, u27, u29, u32, u35, u37, u39, u42, u44, u47,
     u50]
  rate: 20

# Hold still while every mass is shaken, which excites all 50 modes.
manoeuvre:
  duration: 30
  pushes:
    - {at: 0, over: 30, random: 2}

gains:
  space: k
  delay_margin: 0
  tolerances: {position: 0.1, velocity: 1, effort: 6}
