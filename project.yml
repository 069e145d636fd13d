title: spacy-mlparse
description: >-
  Trains a multilingual dependency parser and a multilingual semantic parser, and joins them into
  one pipeline. Data comes from its publishers, or from the folder that MLPARSE_DATA names.
  Override a variable as in `spacy project run train . --vars.gpu_id 0`.

vars:
  gpu_id: -1
  seed: 0
  dep_minutes: 18
  sem_minutes: 5.5
  demo_minutes: 0.6

workflows:
  train: [prepare-ud, prepare-geo-funql, train-dep, train-sem, join, evaluate]
  demo: [demo-dep, demo-sem, demo-join, demo-evaluate, demo-parse]
  geo-paper: [prepare-geo-paper, train-geo-paper, evaluate-geo-paper]

# With --resume --force, a run carries on if its settings and data are the same, or starts over.
commands:
  - name: prepare-ud
    help: Fetch and verify six treebanks
    script: [python scripts/prepare.py ud corpus/ud]

  - name: prepare-geo-funql
    help: Fetch, verify and convert raw GeoQuery in eight languages
    script: [python scripts/prepare.py geo-funql corpus/geo-funql]

  - name: train-dep
    help: Train the dependency parser on all six languages
    script:
      - >-
        python -m spacy_mlparse train training/dep --train corpus/ud/train --dev corpus/ud/dev
        --training.eval_frequency 2000
        --minutes ${vars.dep_minutes} --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: train-sem
    help: Train the semantic parser on all eight languages
    script:
      - >-
        python -m spacy_mlparse train training/sem --train corpus/geo-funql/train
        --minutes ${vars.sem_minutes} --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: join
    help: Put both parsers in one pipeline, training/model-best
    script:
      - python scripts/join.py training/model-best training/dep/model-best training/sem/model-best

  - name: evaluate
    help: Print test scores by language
    script:
      - >-
        python -m spacy_mlparse evaluate corpus/ud/test corpus/geo-funql/test
        --model training/model-best --gpu-id ${vars.gpu_id}

  - name: demo-dep
    help: Train a dependency parser on the sample treebank
    script:
      - >-
        python -m spacy_mlparse train training/demo/dep --train assets/treebank/train
        --minutes ${vars.demo_minutes} --training.batcher.words 150
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: demo-sem
    help: Train a semantic parser on the sample questions
    script:
      - >-
        python -m spacy_mlparse train training/demo/sem --train assets/questions/train.tsv
        --minutes ${vars.demo_minutes} --training.batcher.words 150
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: demo-join
    help: Put both in one pipeline, training/demo/model-best
    script:
      - >-
        python scripts/join.py training/demo/model-best
        training/demo/dep/model-best training/demo/sem/model-best

  - name: demo-evaluate
    help: Print scores on the samples' test parts
    script:
      - >-
        python -m spacy_mlparse evaluate assets/treebank/test assets/questions/test.tsv
        --model training/demo/model-best --gpu-id ${vars.gpu_id}

  - name: demo-parse
    help: Parse a few questions
    script:
      - >-
        python -m spacy_mlparse parse assets/demo.jsonl --to table
        --model training/demo/model-best --gpu-id ${vars.gpu_id}

  - name: prepare-geo-paper
    help: Fetch, verify and convert the semantic paper's GeoQuery data
    script: [python scripts/prepare.py geo-paper corpus/geo-paper]

  - name: train-geo-paper
    help: Train the paper's shared single-source model
    script:
      - >-
        python -m spacy_mlparse train training/geo-paper --train corpus/geo-paper/train
        --config sem-paper --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: evaluate-geo-paper
    help: Print its test scores, and those of a lookup table
    script:
      - >-
        python -m spacy_mlparse evaluate corpus/geo-paper/test
        --model training/geo-paper --gpu-id ${vars.gpu_id}
      - python scripts/lookup_baseline.py corpus/geo-paper/train corpus/geo-paper/test
