// Finding features by the words that people use for them, in the report and in the app.

const SENSORS = new Map(Object.entries({
  TT: "tongue tip", TB: "tongue back", TD: "tongue dorsum", TM: "tongue middle", TR: "tongue root",
  UL: "upper lip", LL: "lower lip", LI: "lower incisor",
}));
const ALSO_CALLED = [
  [/\b(f0|pitch)/, "f0 pitch fundamental frequency"],
  [/\bhnr|loghnr/, "harmonics to noise ratio"],
  [/\bcpp/, "cepstral peak prominence"],
  [/\bddk/, "diadochokinesis diadochokinetic"],
  [/\bf[123]\b/, "formant"],
  [/\b(loudness|intensity)/, "loudness intensity volume"],
  [/\blip\b/, "lips"],
  [/\btongue back/, "body"],
];

const inWords = (text) => ` ${text.normalize("NFKC").toLowerCase().replaceAll(/[\s_[\].,:;()/-]+/g, " ")}`;
const spellSensor = (sensor) => SENSORS.get(sensor?.toUpperCase()) ?? sensor;

/** A description with its sensors' short names explained, as in "TT (tongue tip): mean speed". */
const spellOut = (description) => (description ?? "").replaceAll(/\b[A-Z]{2}\b/g, (name) => (SENSORS.has(name) ? `${name} (${SENSORS.get(name)})` : name));

function searchText({ name, set, category, description, sensor, articulator, fidelity, paperName }) {
  const parts = name.replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ");
  const text = inWords([name, parts, set, category, spellOut(description), spellSensor(sensor), articulator, fidelity, paperName].join(" "));
  return [text, ...ALSO_CALLED.filter(([pattern]) => pattern.test(text)).map(([, words]) => words)].join(" ");
}

/** A short word must start a word, or "lips" would find "ellipse". A long one may be plural. */
const sought = (word) => (/^[a-z]{1,4}$/.test(word) ? ` ${word}` : word.replace(/(?<=[a-z]{4})s$/, ""));

/** A test of whether a feature, with any more text such as its task, has every word of the query. */
function matcher(query) {
  const words = inWords(query).split(" ").filter(Boolean).map(sought);
  const wordsLeft = new Map();
  return (feature, more = "") => {
    if (!wordsLeft.has(more)) wordsLeft.set(more, words.filter((word) => !inWords(more).includes(word)));
    return wordsLeft.get(more).every((word) => (feature.searchText ??= searchText(feature)).includes(word));
  };
}
