// Finding features by the words that people use for them, in the report and in the app.

const SENSORS = { TT: "tongue tip", TB: "tongue body back", TD: "tongue dorsum", TM: "tongue middle", UL: "upper lip", LL: "lower lip", JAW: "jaw" };
const ALSO_CALLED = [
  [/\b(f0|pitch)/, "f0 pitch fundamental frequency"],
  [/\bhnr|loghnr/, "harmonics to noise ratio"],
  [/\bcpp/, "cepstral peak prominence"],
  [/\bddk/, "diadochokinesis diadochokinetic"],
  [/\bf[123]/, "formant"],
  [/\b(loudness|intensity|energy)/, "loudness intensity volume"],
  [/\blip/, "lips"],
];

const inWords = (text) => text.replaceAll(/[_[\].]/g, " ").toLowerCase();
const spellSensor = (sensor) => SENSORS[sensor?.toUpperCase()] ?? sensor;

function searchText(feature) {
  const { name, set, category, description, sensor, articulator, paperName } = feature;
  const sensors = name.split(/[_.]/).map((part) => SENSORS[part.toUpperCase()]);
  const text = inWords([name, set, category, description, spellSensor(sensor), ...sensors, articulator, paperName].join(" "));
  return [text, ...ALSO_CALLED.filter(([pattern]) => pattern.test(text)).map(([, words]) => words)].join(" ");
}

/** A test of whether a feature, with any more text such as its task, has every word of the query. */
function matcher(query) {
  const words = inWords(query).split(/\s+/).filter(Boolean);
  return (feature, more = "") => {
    feature.searchText ??= searchText(feature);
    return words.every((word) => feature.searchText.includes(word) || inWords(more).includes(word));
  };
}
