about: >-
  The US election of 2020, from people who were surveyed in 2016, raked by state and calibrated to
  the result of 2016. The part of the swing that it keeps was chosen on 2020, which flatters that
  year's score. For a full study, import the Cooperative Election Study's common content from the
  Harvard Dataverse with the preset ces: that of 2022, as the pool ces2022, runs election:2024.
study:
  question: Who wins each state in 2020?
  population:
    pool: ces2016
    size: 51000
    targets: us-adults
    uncovered: synthesize
    strata: {by: [state], allocation: equal}
  scenario:
    kind: survey
    questions:
      - id: last_time
        text: Whom did you vote for in the presidential election of 2016?
        options: [Hillary Clinton, Donald Trump]
        show_if: not missing(persona.vote)
      - id: next_time
        text: Whom will you vote for in the presidential election of 2020?
        options: [Joe Biden, Donald Trump]
  behavior:
    kind: llm
    model: embedded
    persona: [party, race, education, sex]
    prior:
      pool: ces2016
      by: &by [party, race, education, sex, age_group, state]
      questions: &known
        last_time: {field: vote, answers: {Hillary Clinton: [Hillary Clinton or another candidate]}}
        next_time: {field: vote, answers: {Joe Biden: [Hillary Clinton or another candidate]}}
  validation:
    election:
      year: 2020
      # Everyone is asked about next time, and not all will vote. Half was chosen on 2020.
      swing: 0.5
      vote: {question: next_time, democrat: Joe Biden, republican: Donald Trump}
      previous: {question: last_time, democrat: Hillary Clinton, republican: Donald Trump}
  plan: {measures: ["next_time: Joe Biden"]}
  run: {steps: 1}
needs:
  ces2022: >-
    Import the CES common content of 2022, from the Harvard Dataverse, as that pool:
    socium pool import FILE --name ces2022 --preset ces
variants:
  no-model:
    behavior: {kind: grounded, pool: ces2016, by: *by, questions: *known}
  # SocioVerse's ablations. What a person said of their own politics stands in for their posts.
  no-knowledge:
    behavior.persona: &plain [race, education, sex]
    behavior.prior.by: &plain_by [race, education, sex, age_group, state]
  no-census:
    behavior.persona: *plain
    behavior.prior.by: *plain_by
    population.targets: us-even
  "2024":
    question: Who wins each state in 2024?
    population.pool: ces2022
    scenario.questions:
      - id: last_time
        text: Whom did you vote for in the presidential election of 2020?
        options: [Joe Biden, Donald Trump]
        show_if: >-
          not missing(persona.presvote20post)
          and persona.presvote20post != 'Did not vote for President'
      - id: next_time
        text: Whom will you vote for in the presidential election of 2024?
        options: [Kamala Harris, Donald Trump]
    plan.measures: ["next_time: Kamala Harris"]
    behavior.prior.pool: ces2022
    behavior.prior.questions:
      last_time: presvote20post
      next_time: {field: presvote20post, answers: {Kamala Harris: [Joe Biden]}}
    validation.election:
      year: 2024
      swing: 0.5
      vote: {question: next_time, democrat: Kamala Harris, republican: Donald Trump}
      previous: {question: last_time, democrat: Joe Biden, republican: Donald Trump}
branch:
  at: 0
  reason: The news is made up, to see how the model's agents react.
  broadcast: The largest factory in your area is closing, and its jobs are moving abroad.
