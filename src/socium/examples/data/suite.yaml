# The suite's tasks. Full sizes follow SocioVerse2's paper where it gives them, and else its demos.
full:
  nasch: {agents: 200, steps: 100}
  boids: {agents: 40, steps: 200}
  social_force: {agents: 60, steps: 200}
  sugarscape: {agents: 200, steps: 100}
  minority_game: {agents: 301, steps: 200, scenario: {memory: 3}}
  axelrod: {agents: 64, steps: 30}
  schelling: {agents: 810, steps: 50}
  civil_violence: {agents: 630, steps: 80}
  sir: {agents: 500, steps: 80}
  hegselmann_krause: {agents: 100, steps: 30}
# For a model on a CPU. Worlds are made tighter, so that a few steps still show each dynamic.
small:
  nasch: {agents: 20, steps: 20}
  boids: {agents: 6, steps: 8, scenario: {area: 1500, force: 1.5}}
  social_force: {agents: 6, steps: 8, scenario: {area: 10, seconds: 0.5}}
  sugarscape: {agents: 8, steps: 8}
  minority_game: {agents: 31, steps: 30, scenario: {memory: 3}}
  axelrod: {agents: 10, steps: 8}
  schelling: {agents: 90, steps: 15}
  civil_violence: {agents: 25, steps: 6, scenario: {vision: 2, legitimacy: 0.6}}
  sir: {agents: 60, steps: 15}
  hegselmann_krause: {agents: 10, steps: 6}
