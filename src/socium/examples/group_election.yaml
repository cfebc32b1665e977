about: >-
  The US election of 2024, predicted by a group agent for each state and DC, as in GA-S³. They start
  from the vote of 2020, and follow the real news of 27 June to 24 July. Each story's strength and
  tone are made up, by an author who knew the result, so the score is no evidence of foresight.
study:
  question: Who wins each state in 2024?
  population:
    groups: {name: us-state-groups}
  scenario:
    kind: groups
    event: >-
      Joe Biden, the American president, gave a halting performance in an election debate with
      Donald Trump.
    # Optimism and pessimism are about the prediction's first option.
    tone: {sadness: 0.3, anger: 0.2, optimism: 0.1, pessimism: 0.5}
    developments:
      - at: 15
        text: Donald Trump was wounded by a gunman at a rally in Pennsylvania.
        tone: {sadness: 0.5, anger: 0.6, optimism: 0.1, pessimism: 0.5}
      - at: 17
        text: The Republicans nominated Donald Trump, who chose JD Vance as his running mate.
        strength: 0.5
        tone: {happiness: 0.3, anger: 0.3, optimism: 0.2, pessimism: 0.3}
      - at: 23
        text: Joe Biden left the race, and endorsed Kamala Harris.
        tone: {happiness: 0.4, sadness: 0.2, optimism: 0.6, pessimism: 0.1}
    prediction:
      question: Which of the two main candidates will you vote for in November?
      options: [The Democrat, The Republican]
      start: democrat_2020
      sway: 0.05
  data: {start: 2024-06-28, step: day}
  validation:
    election:
      year: 2024
      state: group
      vote: {question: prediction, democrat: The Democrat, republican: The Republican}
  plan: {measures: [prediction]}
  run: {steps: 27, replicates: 2}
variants:
  model:
    behavior: {kind: llm, model: embedded}
    scenario.answers: scales
    run.replicates: 1
branch:
  at: 24
  reason: The news is made up. Three days of it are good for the Democrat.
  set: {tone: {happiness: 0.4, optimism: 0.8}}
  do: promote
  until: 26
