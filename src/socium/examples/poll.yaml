about: >-
  20,000 agents drawn from real survey respondents are polled monthly before the 2016 US election
  by a language model. The branch tells independents a made-up piece of news.
study:
  question: Would bad news about jobs have moved independents before the 2016 election?
  population:
    pool: ces2016
    size: 20000
    targets: us-adults
    # Four small states have no respondent of some race.
    uncovered: synthesize
  scenario:
    kind: survey
    questions:
      - id: intention
        text: Who will you vote for in the election for president of the United States?
        options: [Donald Trump, Hillary Clinton or another candidate]
        actual: vote
  behavior:
    kind: llm
    model: embedded
    persona: [party, education, sex]
  data:
    start: 2016-07-01
    step: month
    signals:
      - {source: bls-2016, series: unemployment, label: Latest US unemployment rate, unit: "%"}
  run: {steps: 5, seed: 2016}
branch:
  at: 2
  reason: The news is made up, to see how the model's agents react.
  broadcast: The largest factory in your area is closing, and its jobs are moving abroad.
  to:
    party: [Leans Democrat, Independent, Leans Republican]
