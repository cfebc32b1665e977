about: >-
  101 players pick one of two rooms each day, and the emptier room wins. The branch makes half of
  them forget which of their rules of thumb has worked.
study:
  question: Does a crowd coordinate worse when half of it stops learning?
  population: {size: 101}
  scenario: {kind: minority_game, memory: 6}
  run: {steps: 500, replicates: 5}
branch:
  at: 250
  until: 499
  reason: Half of the players no longer keep score.
  do: forget
  share: 0.5
