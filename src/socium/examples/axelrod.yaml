about: >-
  20 players with five strategies play the prisoner's dilemma with each other, again and again. In
  the branch, one move in twenty comes out wrong.
study:
  question: How much cooperation do honest mistakes destroy?
  population: {size: 20}
  scenario: {kind: axelrod}
  run: {steps: 50, replicates: 5}
branch:
  at: 10
  reason: Moves are sometimes misread.
  set: {noise: 0.05}
