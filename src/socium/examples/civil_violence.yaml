about: >-
  630 citizens weigh their grievance against the risk of arrest, and unrest comes in bursts. In the
  branch, the government loses legitimacy at a stroke.
study:
  question: What does a sudden loss of legitimacy do to unrest?
  population: {size: 630}
  scenario: {kind: civil_violence}
  run: {steps: 80, replicates: 10}
branch:
  at: 40
  reason: A scandal breaks.
  set: {legitimacy: 0.7}
