"""Join an imported model to the user's table, leaving its function as it is."""

from dataclasses import replace

import numpy as np

from kan2hls.data.dataset import Dataset
from kan2hls.data.table import listing
from kan2hls.errors import InputError
from kan2hls.importers.assumptions import check_activation
from kan2hls.importers.imported import Imported, ImportOptions
from kan2hls.importers.layers import with_bias
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.model import Form, Metrics
from kan2hls.model.network import Network
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import FloatTerm


def adopt(imported: Imported, dataset: Dataset) -> tuple[Dataset, Form]:
    """Return the same rows under a schema that feeds the model as its author did, and its Form."""
    schema = replace(dataset.schema, columns=_columns(dataset.schema, imported.options))
    network = _reading(imported.network, imported.options.input_id, schema)
    _check_outputs(imported, schema)
    notes = [f"Imported from {imported.origin}.", *imported.notes]

    if schema.classes and imported.head:
        notes.append(f"The scores are those before the final {imported.head}.")
        if imported.head == "sigmoid":
            network = replace(network, layers=network.layers[:-1])
    with np.errstate(all="ignore"):
        outputs = network(schema.encode(dataset.train.values))
    if faults := np.count_nonzero(~np.isfinite(outputs).all(axis=1)):
        raise InputError(
            f"The model gives NaN or infinity on {faults} rows of the table. If it was trained on "
            "scaled inputs, give --input-mean and --input-std."
        )
    if imported.assumed:
        check_activation(network, imported.assumed, schema, dataset.train)

    if schema.classes and outputs.shape[1] > 1:
        notes.append(f"The outputs stand for the classes in this order: {listing(schema.classes)}.")
    elif schema.classes:
        threshold = 0.5 if _fits_labels(outputs[:, 0], dataset.train.targets) else 0.0
        *inner, last = network.layers
        network = replace(network, layers=(*inner, *with_bias(last, np.array([-threshold]))))
        notes.append(f"An output above {threshold:g} means the class {schema.classes[1]!r}.")

    structure = f"{imported.origin} {','.join(map(str, imported.network.shape))}"
    form = Form(network, structure=structure, metrics=Metrics(notes=tuple(notes)))
    return replace(dataset, schema=schema), form


def _columns(schema: Schema, options: ImportOptions) -> tuple[Column, ...]:
    for column in schema.columns:
        if column.levels or column.missing:
            fault = "categories" if column.levels else "missing cells"
            raise InputError(
                f"The column {column.name!r} has {fault}, and an imported model reads only "
                "numbers. Give the table as the model was trained on it, or --ignore the column."
            )
    count = len(schema.columns)
    for option, values in (("mean", options.input_mean), ("std", options.input_std)):
        if len(values) not in (0, 1, count):
            raise InputError(
                f"--input-{option} has {len(values)} values, and the table has {count} input "
                "columns. Give one for each, or one for all."
            )
    means = np.broadcast_to(options.input_mean if len(options.input_mean) else 0.0, count)
    stds = np.broadcast_to(options.input_std if len(options.input_std) else 1.0, count)
    return tuple(
        Column(column.name, float(mean), float(std))
        for column, mean, std in zip(schema.columns, means, stds, strict=True)
    )


def _reading(network: Network, input_id: tuple[int, ...], schema: Schema) -> Network:
    """Return the Network with its first layer reading the columns `input_id`."""
    names = [column.name for column in schema.columns]
    if not input_id:
        if network.inputs != len(names):
            raise InputError(
                f"The model has {network.inputs} inputs, and the table has {len(names)}: "
                f"{listing(names)}. Leave columns out with --ignore or, after pykan's "
                "prune_input, give the model's input_id as --input-id."
            )
        return network
    if len(input_id) != network.inputs or not all(0 <= column < len(names) for column in input_id):
        raise InputError(
            f"--input-id needs {network.inputs} numbers from 0 to {len(names) - 1}: the column of "
            f"each of the model's inputs, among {listing(names)}."
        )
    first, *others = network.layers
    columns = np.array(input_id)
    floats = (term for term in first.terms if isinstance(term, FloatTerm))
    terms = tuple(replace(term, sources=columns[term.sources]) for term in floats)
    return Network(len(names), (replace(first, terms=terms), *others))


def _check_outputs(imported: Imported, schema: Schema) -> None:
    outputs = imported.network.shape[-1]
    if schema.classes:
        if outputs != len(schema.classes) and (outputs, len(schema.classes)) != (1, 2):
            raise InputError(
                f"The model has {outputs} outputs, and {schema.outputs[0]!r} has "
                f"{len(schema.classes)} classes. Check --label, or pass --task regress."
            )
    elif imported.head == "softmax":
        raise InputError("The model ends in a softmax, so it needs classes. Pass --task classify.")
    elif outputs != len(schema.outputs):
        raise InputError(
            f"The model has {outputs} outputs, and a regression of {listing(schema.outputs)} has "
            f"{len(schema.outputs)}. Give one --label for each, or pass --task classify."
        )


def _fits_labels(output: Floats, labels: Ints) -> bool:
    """Tell an output trained towards 0 and 1, as in pykan's tutorials, from a logit."""
    return bool(np.mean((output - labels) ** 2) < np.var(labels))
