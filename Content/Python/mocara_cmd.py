# For the console: py mocara_cmd.py generate "A person waves" --seed 3

import sys

from mocara.editor.console import run_words

run_words(sys.argv[1:])
