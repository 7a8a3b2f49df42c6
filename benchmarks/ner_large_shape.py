"""Time the shape of xlm-roberta-large on a GPU, with random weights, so none are downloaded.

It takes the options of ner_speed.py. `--encoder` supplies only the tokenizer.

    python benchmarks/ner_large_shape.py --corpus noisebench --data DIR
"""

import functools
import tempfile

import ner_speed
import torch
import transformers
from tabulate import tabulate

from robustness.names import ENCODERS
from robustness.ner.methods.bond import bond
from robustness.ner.methods.coregularisation import coregularisation
from robustness.ner.methods.l2r import l2r
from robustness.ner.methods.msr import msr
from robustness.study.ner import FineTuning

LARGE = {
    "vocab_size": 250_002,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "max_position_embeddings": 514,
    "type_vocab_size": 1,
}
SENTENCES = 160
#: The methods with a step of their own, each over two epochs of `SENTENCES`. Random weights are
#: never confident, so the thresholds are 0; validation is checked once, at the end.
METHODS = {
    "baseline": lambda task: task.fit(task.train),
    "coregularisation": coregularisation,
    "bond": functools.partial(bond, noisy_epochs=1, threshold=0.0),
    "l2r": functools.partial(l2r, check_every=2),
    "msr": functools.partial(msr, steps=2 * SENTENCES // 16, threshold=0.0),
}


def time_methods(options, corpus, backbone, folder):
    settings = FineTuning(epochs=2, context=options.context, bf16=True)
    task = ner_speed.new_task(corpus, corpus.train[:SENTENCES], backbone, settings, 0, folder)
    task.validation = task.validation[:SENTENCES]
    task.baseline = task.new_tagger  # MSR's teacher is a shared fit, and no part of its time
    rows = []
    for name, method in METHODS.items():
        torch.cuda.reset_peak_memory_stats()
        started = ner_speed.now(backbone.device)
        method(task)
        speed = 2 * SENTENCES / (ner_speed.now(backbone.device) - started)
        rows.append([name, speed, torch.cuda.max_memory_allocated() / 2**30])
    print(tabulate(rows, ["method, bf16", "sentences/s", "peak GiB"], floatfmt=".1f"))


if __name__ == "__main__":
    arguments = ner_speed.parser()
    defaults = {"sentences": 1600, "epochs": 1, "seeds": [100], "rate": 5e-6}
    arguments.set_defaults(**defaults, device="cuda", encoder=ENCODERS["xlm_roberta_base"])
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tokenizer = transformers.AutoTokenizer.from_pretrained(options.encoder)
        tokenizer.save_pretrained(folder)
        config = transformers.XLMRobertaConfig(**LARGE, pad_token_id=tokenizer.pad_token_id)
        with torch.device(options.device):
            transformers.XLMRobertaModel(config).save_pretrained(folder)
        options.encoder = folder
        corpus, backbone = ner_speed.load(options)
        print(torch.cuda.get_device_name())
        ner_speed.compare(options, corpus, backbone)
        time_methods(options, corpus, backbone, folder)
