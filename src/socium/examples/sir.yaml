about: >-
  A rumour spreads among 500 people in a small-world network. The branch debunks it early for a
  random half of those who have not yet spread it.
study:
  question: Does debunking a rumour for half of the people protect the other half?
  population: {size: 500}
  scenario: {kind: sir, spreaders: 5}
  run: {steps: 40, replicates: 20}
branch:
  at: 2
  reason: Half of the susceptible learn that the rumour is false.
  do: immunise
  to: {status: susceptible}
  share: 0.5
