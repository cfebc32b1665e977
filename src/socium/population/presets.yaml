# In a rule, `of` lists patterns of column names, and a level lists codes and labels alike.
shared:
  ages: &ages [18, 30, 45, 65]
  sex: &sex {Male: [1, Male, Man, A man], Female: [2, Female, Woman, A woman]}
  degree: &degree College degree
  none: &none No college degree
  party: &party
    Strong Democrat: [1, Strong Democrat]
    Not very strong Democrat: [2, Not very strong Democrat]
    Leans Democrat: [3, Lean Democrat]
    Independent: [4, Independent]
    Leans Republican: [5, Lean Republican]
    Not very strong Republican: [6, Not very strong Republican]
    Strong Republican: [7, Strong Republican]

acs-pums:
  origin: US Census Bureau, American Community Survey, Public Use Microdata Sample
  licence: US government work
  needs: [SERIALNO, SPORDER, PWGTP, SCHL]
  ids: [[SERIALNO, SPORDER]]
  weights: [PWGTP]
  # Replicate weights, and the flags of allocated values.
  drop: 'PWGTP\d+|RT|F(?!ER$|OD[12]P$)[A-Z0-9]+P'
  missing: [b, bb, bbb, bbbb, bbbbb, bbbbbb, bbbbbbb]
  fields:
    state: [{of: ST STATE, states: true}]
    age: [{of: AGEP}]
    age_group: [{of: AGEP, bands: *ages}]
    sex: [{of: SEX, levels: *sex}]
    race:
      - of: HISP
        levels: {Hispanic: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24]}
      - {of: RAC1P, levels: {White: [1], Black: [2], Asian: [6]}, rest: Other}
    education: [{of: SCHL, bands: [1, 21], labels: [*none, *degree]}]
    marital_status:
      - {of: MAR, levels: {Married: [1], Widowed: [2], Divorced: [3], Separated: [4], Never married: [5]}}
    income: [{of: PINCP}]

ces:
  origin: Cooperative Election Study (Ansolabehere, Schaffner and others; YouGov)
  licence: CC0
  needs: [birthyr|age, educ]
  ids: [[year, case_id], [caseid], [V101]]
  weights: [commonweight, weight]
  missing: [__NA__, skipped, not asked]
  missing_labels: skipped|not asked
  ended: {year: '{latest}-12', 'CC(\d\d)_.*': '20{0}-12'}
  fields:
    state: [{of: inputstate state, states: true}]
    age: [{of: age}, {of: birthyr, subtract_from: 0}]
    age_group: [{of: age, bands: *ages}, {of: birthyr, subtract_from: 0, bands: *ages}]
    sex: [{of: gender gender4, levels: *sex}]
    race:
      - {of: hispanic, levels: {Hispanic: [1, "Yes"]}}
      - of: race racef
        levels:
          White: [1, White]
          Black: [2, Black]
          Hispanic: [3, Hispanic]
          Asian: [4, Asian]
          Other: [5, 6, 7, 8, Native American, Mixed, Two or more races, Other, Middle Eastern]
    education:
      - of: educ
        levels: {*degree : [5, 6, 4-year, Post-grad], *none : [1, 2, 3, 4, No HS, High school graduate, Some college, 2-year]}
    party: [{of: pid7 pid7na, levels: *party}]

anes:
  origin: American National Election Studies, Time Series Study
  licence: ANES terms of use; not for redistribution
  needs: [V240001|V200001|V160001]
  ids: [[V240001], [V200001], [V160001]]
  weights: [V240103a, V200010a, V160101]
  missing: [negative]
  ended: {V240001: 2025-02, V200001: 2021-01, V160001: 2017-01}
  fields:
    state: [{of: V243002 V203000 V161010d state, states: true}]
    age: [{of: V241458x V201507x V161267}]
    age_group: [{of: V241458x V201507x V161267, bands: *ages}]
    sex: [{of: V241550 V201600 V161342, levels: *sex}]
    race:
      - {of: V161310x, levels: {White: [1], Black: [2], Hispanic: [5], Asian: [3]}, rest: Other}
      - {of: V241501x V201549x, levels: {White: [1], Black: [2], Hispanic: [3], Asian: [4]}, rest: Other}
    education:
      - {of: V161270, levels: {*degree : [13, 14, 15, 16], *none : [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 90]}}
      - {of: V241465x V201511x, levels: {*degree : [4, 5], *none : [1, 2, 3]}}
    party: [{of: V241227x V201231x V161158x, levels: *party}]

gss:
  origin: General Social Survey (NORC at the University of Chicago)
  licence: Free for public use; copyright NORC
  needs: [year, id, degree]
  ids: [[year, id]]
  weights: [wtssps, wtssall]
  # The letters are Stata's and SAS's, and the negative codes those of the SPSS files.
  missing: [.d, .i, .j, .m, .n, .p, .r, .s, .u, .x, .y, .z, -100, -99, -98, -97, -96, -95, -94, -93, -90, -80, -70, -60, -40]
  ended: {year: '{latest}-12'}
  fields:
    age: [{of: age}]
    age_group: [{of: age, bands: *ages}]
    sex: [{of: sex, levels: *sex}]
    race:
      - of: hispanic
        levels: {"": [0, 1, 98, 99, Not Hispanic, No answer, "Don't know", Inapplicable, IAP, DK]}
        rest: Hispanic
      - {of: race, levels: {White: [1, White], Black: [2, Black], Other: [3, Other]}}
    education:
      - of: degree
        levels:
          *degree : [3, 4, "Bachelor's", Bachelor, Graduate]
          *none : [0, 1, 2, Less than high school, Lt high school, High school, Associate/junior college, Associate / Jr College, Junior college]
    party:
      - of: partyid
        levels:
          Strong Democrat: [0, Strong Democrat]
          Not very strong Democrat: [1, Not very strong Democrat]
          Leans Democrat: [2, "Independent, close to Democrat"]
          Independent: [3, "Independent (neither, no response)"]
          Leans Republican: [4, "Independent, close to Republican"]
          Not very strong Republican: [5, Not very strong Republican]
          Strong Republican: [6, Strong Republican]

pew:
  origin: Pew Research Center, American Trends Panel
  licence: Pew Research Center's terms of use; not for redistribution
  needs: [QKEY, F_AGECAT.*]
  ids: [[QKEY]]
  weights: ['WEIGHT_W\d+']
  missing_labels: refused|don.t know/refused
  fields:
    age_group:
      - {of: F_AGECAT F_AGECAT_FINAL, levels: {18-29: [1, 18-29], 30-49: [2, 30-49], 50-64: [3, 50-64], 65+: [4, 65+]}}
    sex: [{of: F_GENDER F_SEX F_SEX_FINAL, levels: *sex}]
    race:
      - of: F_RACETHNMOD
        levels:
          White: [1, White non-Hispanic]
          Black: [2, Black non-Hispanic]
          Hispanic: [3, Hispanic]
          Asian: [5, Asian non-Hispanic]
          Other: [4, Other]
    education:
      - of: F_EDUCCAT F_EDUCCAT_FINAL
        levels: {*degree : [1, College graduate+], *none : [2, 3, Some College, H.S. graduate or less]}
    region:
      - of: F_CREGION F_CREGION_FINAL
        levels: {Northeast: [1, Northeast], Midwest: [2, Midwest], South: [3, South], West: [4, West]}

nemotron:
  origin: Nemotron-Personas (NVIDIA), made up by a language model
  licence: CC BY 4.0
  synthetic: true
  needs: [uuid, persona]
  ids: [[uuid]]
  texts: .*persona|.*_background|skills_and_expertise.*|hobbies_and_interests.*|career_goals.*
  fields:
    state: [{of: state, states: true}]
    age_group: [{of: age, bands: *ages}]
    education: [{of: education_level, levels: {*degree : [bachelors, graduate], *none : [less_than_9th, 9th_12th_no_diploma, high_school, some_college, associates]}}]
