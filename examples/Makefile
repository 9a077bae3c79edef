# From a spreadsheet to checked texts. Each step runs again only when what it reads has changed.
#   make -f examples/Makefile CATALOGUE=mine.xlsx READING='--text-column Description'
CATALOGUE := $(dir $(lastword $(MAKEFILE_LIST)))catalogue.csv
READING ?= --text-column Description --id-column SKU --drop-column Stock

written.csv: model $(CATALOGUE)
	nlgtool generate --model model --input $(CATALOGUE) --only-empty --out $@ --overwrite

report.html: model data
	nlgtool generate --model model --input data --split valid | \
	  nlgtool evaluate --outputs - --references data --split valid --model model --report $@ --overwrite

model: data
	nlgtool train-nlg --data data --out $@ --overwrite $(TRAINING)

data: $(CATALOGUE)
	nlgtool preprocess --train $< $(READING) --out $@ --overwrite
