about: >-
  200 cars on a ring road speed up, keep their distance and sometimes dawdle, and jams form from
  nothing. The branch stops the dawdling, as automated driving might.
study:
  question: How much more traffic would flow if no driver dawdled?
  population: {size: 200}
  scenario: {kind: nasch}
  run: {steps: 100, replicates: 10}
branch:
  at: 30
  reason: Drivers stop slowing down at random.
  set: {dawdle: 0}
