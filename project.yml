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
  fast_dep_minutes: 75
  accurate_dep_minutes: 34
  accurate_tune_minutes: 18
  # For the workflow `language`: a folder with train and text, and codes that commas separate.
  corpus: corpus/hundred
  languages: pl
  labelled_words: 250000
  student_steps: 2000
  # For the workflow `calls`: a folder with pretrain, bfcl and sgd-unseen.
  calls: corpus/calls
  package_model: training/model-best
  package_name: mlparse
  package_version: 0.1.0
  # How many runs of the papers' experiments train at once.
  jobs: 2

directories: [packages]

workflows:
  train: [prepare-ud, prepare-geo-funql, train-dep, train-sem, join, evaluate]
  demo: [demo-bundled, demo-dep, demo-sem, demo-join, demo-evaluate, demo-parse, demo-answer]
  geo-paper: [prepare-geo-paper, train-geo-paper, evaluate-geo-paper]
  geo-single: [prepare-geo-paper, run-geo-single]
  geo-multi: [prepare-geo-paper, run-geo-multi]
  atis-single: [prepare-atis-paper, run-atis-single]
  atis-multi: [prepare-atis-paper, run-atis-multi]
  dep-single: [prepare-ud-paper, run-dep-single]
  dep-sharing: [prepare-ud-paper, run-dep-sharing]
  dep-stand-in: [prepare-ud-stand-in, run-dep-stand-in]
  accurate:
    [prepare-thinned, train-accurate-dep, label-text, tune-accurate-dep, pack-accurate, evaluate-accurate]
  # This one learns from the text that `accurate` has labelled.
  bundle: [train-fast-dep, pack-fast, evaluate-fast]
  segmenter: [prepare-hundred, train-segmenter, pack-segmenter]
  lemmatizer: [prepare-hundred, make-word-lists, train-lemmatizer]
  calls: [pretrain-calls, evaluate-calls]
  language: [train-language, evaluate-language]
  tables: [prepare-hundred, make-tables]

# With --resume --force, a run carries on if its settings and data are the same. Otherwise it is moved
# into the subfolder earlier-1, or the next that is free, and a new one starts.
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
        python -m spacy_mlparse train training/sem --config sem --train corpus/geo-funql/train
        --minutes ${vars.sem_minutes} --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: join
    help: Put both parsers in one pipeline, training/model-best
    script:
      - >-
        python scripts/join.py training/model-best --force
        training/dep/model-best training/sem/model-best

  - name: evaluate
    help: Print test scores by language
    script:
      - >-
        python -m spacy_mlparse evaluate corpus/ud/test corpus/geo-funql/test
        --model training/model-best --gpu-id ${vars.gpu_id}

  - name: package
    help: Build a wheel of a trained pipeline, under packages/
    script:
      - >-
        python -m spacy package "${vars.package_model}" packages --build wheel --force
        --name "${vars.package_name}" --version "${vars.package_version}"

  - name: demo-bundled
    help: Parse raw text in several languages with the bundled model
    script:
      - python -m spacy_mlparse parse assets/languages.txt --to table --gpu-id ${vars.gpu_id}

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
        python -m spacy_mlparse train training/demo/sem --config sem
        --train assets/questions/train.tsv
        --minutes ${vars.demo_minutes} --training.batcher.words 150
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: demo-join
    help: Put both in one pipeline, training/demo/model-best
    script:
      - >-
        python scripts/join.py training/demo/model-best --force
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

  - name: demo-answer
    help: Answer them by running their forms
    script: [python scripts/answer.py training/demo/model-best assets/demo.jsonl]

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

  - name: prepare-atis-paper
    help: Fetch, verify and convert the semantic paper's ATIS data
    script: [python scripts/prepare.py atis-paper corpus/atis-paper]

  - name: prepare-ud-paper
    help: Fetch the dependency paper's treebanks, of which only English has checksums
    script: [python scripts/prepare.py ud-paper corpus/ud-paper]

  - name: prepare-ud-stand-in
    help: Fetch and verify 1,000 Polish sentences, and Czech and Russian ones
    script: [python scripts/prepare.py ud-stand-in corpus/ud-stand-in]

  - name: run-geo-single
    help: The semantic paper's Table 1 on GEO
    script:
      - >-
        python scripts/experiments/main.py geo-single
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: run-geo-multi
    help: Its Tables 2 to 4 on GEO
    script:
      - >-
        python scripts/experiments/main.py geo-multi
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: run-atis-single
    help: Its Table 1 on ATIS
    script:
      - >-
        python scripts/experiments/main.py atis-single
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: run-atis-multi
    help: Its Tables 2 to 4 on ATIS
    script:
      - >-
        python scripts/experiments/main.py atis-multi
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: run-dep-single
    help: The dependency paper's Table 1, and its section 4.4
    script:
      - >-
        python scripts/experiments/main.py dep-single
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: run-dep-sharing
    help: Its Table 2
    script:
      - >-
        python scripts/experiments/main.py dep-sharing
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: run-dep-stand-in
    help: Its Table 2 on a small stand-in for its data
    script:
      - >-
        python scripts/experiments/main.py dep-stand-in
        --jobs ${vars.jobs} --gpu-id ${vars.gpu_id}

  - name: prepare-hundred
    help: Fetch and verify treebanks and raw text in a hundred languages
    script: [python scripts/bundle/prepare.py corpus/hundred]

  - name: prepare-thinned
    help: The same with fewer sentences of the languages that have weights of their own
    script: [python scripts/bundle/prepare.py corpus/thinned --whole 10000]

  - name: make-tables
    help: Make the language table and the subword vectors from them, beside the shipped ones
    script:
      - python scripts/bundle/detector.py corpus/hundred --output training/languages.safetensors
      - python scripts/bundle/vectors.py corpus/hundred --output training/subwords.safetensors

  - name: train-segmenter
    help: Train the bundled segmenter further, on the treebanks and the raw text
    script:
      - python scripts/bundle/segmenter_data.py corpus/hundred corpus/segmenter
      - >-
        python scripts/bundle/with_defaults.py corpus/hundred/defaults.txt
        -m spacy_mlparse train training/segmenter --config seg --init fast
        --train corpus/hundred/train --vars.holdout 0 --nlp.pipeline '["ml_segmenter"]'
        --corpora.train.model_labelled corpus/segmenter/model-labelled
        --initialize.components.ml_segmenter.raw_text corpus/segmenter/text
        --training.batcher.balance 0.5 --training.batcher.together 8
        --training.batcher.weights '{"am": 3, "cop": 2, "he": 3, "vi": 2.5, "th": 3, "lzh": 3,
        "la": 1.5, "sa": 1.5, "qaf": 1.5, "zh": 2.5, "ja": 2, "yue": 1.5, "en": 2, "de": 2,
        "es": 1.3, "fr": 1.5, "da": 2, "fi": 1.5, "hr": 1.5, "nl": 2, "pl": 2, "ro": 1.5,
        "sl": 1.5, "sv": 1.5, "ru": 1.5, "uk": 1.5}'
        --components.ml_segmenter.model.dropout 0.02
        --training.optimizer.@optimizers spacy_mlparse.Muon.v1
        --training.optimizer.learn_rate 0.004 --training.optimizer.weight_decay 0.05
        --training.max_steps 3000 --training.eval_frequency 250
        --seed ${vars.seed} --gpu-id ${vars.gpu_id} --resume --force

  - name: pack-segmenter
    help: Replace the bundled segmenter with it, and print its test scores
    script:
      - python scripts/bundle/pack.py training/segmenter/model-best
      - python benchmarks/sentences.py corpus/hundred

  - name: make-word-lists
    help: Gather dictionaries. Unzip NLTK's omw-1.4 and extended_omw into assets/wordnets first.
    script:
      # They are not installed, as spacy-lookups-data would change spaCy's norms.
      - python -m pip download --no-deps -d assets/wheels wordfreq==3.1.1 spacy-lookups-data==1.0.5
      - >-
        python scripts/bundle/word_lists.py corpus/word-lists --corpus corpus/hundred
        --wheels assets/wheels --wordnets assets/wordnets

  - name: train-lemmatizer
    help: Train the bundled lemmatizer anew, and replace it
    script:
      - python scripts/bundle/lemmatizer.py corpus/hundred corpus/word-lists --seed ${vars.seed}

  - name: train-accurate-dep
    help: Encode the treebanks, which takes half an hour on one core, and train accurate's parser further
    script:
      - >-
        python scripts/bundle/with_defaults.py corpus/thinned/defaults.txt
        -m spacy_mlparse train training/accurate/gold --config dep-encoder --init accurate
        --train corpus/thinned/train --dev corpus/thinned/dev --nlp.pipeline '["ml_depparser"]'
        --training.batcher.words 3000 --training.batcher.balance 0.35
        --training.optimizer.@optimizers spacy_mlparse.Muon.v1
        --training.optimizer.learn_rate 0.003 --training.eval_frequency 1500
        --minutes ${vars.accurate_dep_minutes} --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --resume --force

  - name: label-text
    help: Have it parse raw text, in languages with no treebank too
    script:
      - python scripts/bundle/relatives.py training/accurate/gold/model-best training/accurate/teacher
      - >-
        python scripts/bundle/label.py corpus/thinned --teacher training/accurate/teacher
        --jobs ${vars.jobs}

  - name: tune-accurate-dep
    help: Train it on the treebanks and on those parses
    script:
      - >-
        python scripts/bundle/with_defaults.py corpus/thinned/defaults.txt
        -m spacy_mlparse train training/accurate/dep --config dep-encoder
        --init training/accurate/teacher --nlp.pipeline '["ml_depparser"]'
        --train corpus/thinned/train --dev corpus/thinned/dev
        --corpora.train.model_labelled corpus/thinned/model-labelled
        --training.batcher.words 3000 --training.batcher.balance 0.35
        --training.optimizer.@optimizers spacy_mlparse.Muon.v1
        --training.optimizer.learn_rate 0.0012 --training.optimizer.warmup_steps 30
        --training.eval_frequency 100000
        --minutes ${vars.accurate_tune_minutes} --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --resume --force

  - name: pack-accurate
    help: Replace accurate's parser for all languages
    script: [python scripts/bundle/pack.py --model accurate training/accurate/dep/model-best]

  - name: evaluate-accurate
    help: Print its test scores, and note them in its meta
    script:
      - >-
        python benchmarks/bundled_accuracy.py corpus/thinned/test --model accurate
        --train corpus/thinned/train --jobs ${vars.jobs}
      - python benchmarks/bundled_accuracy.py corpus/thinned/zero-shot --model accurate --gold-words

  - name: train-fast-dep
    help: Train fast's parser further, on the treebanks and on those parses
    script:
      - >-
        python scripts/bundle/with_defaults.py corpus/thinned/defaults.txt
        -m spacy_mlparse train training/fast/dep --config scripts/bundle/fast.cfg --init fast
        --train corpus/thinned/train --dev corpus/thinned/dev
        --minutes ${vars.fast_dep_minutes} --seed ${vars.seed} --gpu-id ${vars.gpu_id}
        --resume --force

  - name: pack-fast
    help: Replace the parser in spacy_mlparse/pretrained with it
    script: [python scripts/bundle/pack.py training/fast/dep/model-best]

  - name: evaluate-fast
    help: Print its test scores, and note them in its meta
    script:
      - >-
        python benchmarks/bundled_accuracy.py corpus/thinned/test
        --train corpus/thinned/train --jobs ${vars.jobs}
      - python benchmarks/bundled_accuracy.py corpus/thinned/zero-shot --gold-words

  - name: train-language
    help: Tune accurate on a language, label raw text with it, and teach fast
    script:
      - >-
        python scripts/bundle/language.py "${vars.corpus}" "training/language/${vars.languages}"
        "${vars.languages}" --words ${vars.labelled_words} --steps ${vars.student_steps}
        --seed ${vars.seed} --gpu-id ${vars.gpu_id}

  - name: evaluate-language
    help: Print the student's test scores, by the official scorer
    script:
      - >-
        python benchmarks/bundled_accuracy.py "${vars.corpus}/test" --languages "${vars.languages}"
        --model "training/language/${vars.languages}"

  - name: pack-language
    help: Add the teacher and the student to the bundled models
    script: ['python scripts/bundle/pack_language.py "training/language/${vars.languages}"']

  - name: pretrain-calls
    help: Pretrain the parser of function calls anew, and replace the bundled one
    script: ['python scripts/calls/pretrain.py "${vars.calls}/pretrain" --seed ${vars.seed}']

  - name: evaluate-calls
    help: Print its dev scores with no training
    script: ['python benchmarks/function_calls.py "${vars.calls}" bfcl sgd-unseen']
