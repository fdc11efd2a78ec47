// An input for one parameter or argument, from its description in /v1/info.
import { element } from "./dom.js";

const SLIDER_STEPS = 400;
const FIRST_COLOR = "#3d9be0";

const rounded = (value, digits) => Number(value.toPrecision(digits));

function numberBox(key, label) {
  const step = key.type === "integer" || key.whole ? 1 : "any";
  return element("input", { type: "number", step, min: key.min, max: key.max, ariaLabel: label });
}

function showNumber(box, value) {
  if (value === null || Number.isInteger(value)) box.value = value;
  else box.value = Math.abs(value) < 1e-3 ? rounded(value, 3).toExponential() : rounded(value, 5);
}

// A whole range is mostly far from what is useful, so the slider spans a few times the first value.
// The box beside it takes any.
function number(key, label, first) {
  const box = numberBox(key, label);
  const read = () => (box.value === "" ? null : box.valueAsNumber);
  const reach = Math.max(4 * Math.abs(first || key.default || key.max / 40), key.type === "integer" ? 16 : 0);
  const [min, max] = [Math.max(key.min, -reach), Math.min(key.max, reach)];
  if (first === null || max > 1e6) return { inputs: [box], read, show: (value) => showNumber(box, value) };
  const step = key.type === "integer" ? 1 : (max - min) / SLIDER_STEPS;
  const slider = element("input", { type: "range", min, max, step, ariaLabel: label });
  slider.oninput = () => {
    showNumber(box, Math.min(Math.max(rounded(slider.valueAsNumber, 3), min), max));
    box.dispatchEvent(new Event("change", { bubbles: true }));
  };
  return { inputs: [slider, box], read, show: (value) => showNumber(box, (slider.value = value)) };
}

function vector(key, label) {
  const inputs = Array.from({ length: key.length }, (_, axis) => numberBox(key, `${label} ${axis + 1}`));
  return {
    inputs,
    read: () => (inputs.every((box) => box.value === "") ? null : inputs.map((box) => Number(box.value))),
    show: (value) => inputs.forEach((box, axis) => showNumber(box, value && value[axis])),
  };
}

function plain(input, label, property = "value") {
  input.ariaLabel = label;
  return {
    inputs: [input],
    read: () => (input[property] === "" ? null : input[property]),
    show: (value) => (input[property] = value === null ? "" : value),
  };
}

// A colour input cannot be empty, so one that need not be given counts only once it is touched.
function color(key, label, first) {
  const input = element("input", { type: "color", ariaLabel: label });
  let isGiven = key.required || first !== null;
  input.oninput = () => (isGiven = true);
  return {
    inputs: [input],
    read: () => (isGiven ? input.value : null),
    show: (value) => (input.value = value || FIRST_COLOR),
  };
}

const MAKERS = {
  number,
  integer: number,
  vector,
  color,
  name: (key, label) => plain(element("input", { type: "text", autocapitalize: "off" }), label),
  boolean: (key, label) => plain(element("input", { type: "checkbox" }), label, "checked"),
  choice(key, label, first) {
    const choices = first === null && !key.required ? ["", ...key.choices] : key.choices;
    return plain(element("select", {}, ...choices.map((choice) => element("option", {}, choice))), label);
  },
};

// Lists and meshes have none.
export const hasField = (key) => key.type in MAKERS;

// Returns its `row`, `read()` and `show(value)`. An empty field's value is null.
export function makeField(name, key, first) {
  const label = name.replace(/_/g, " ");
  const field = MAKERS[key.type](key, label, first);
  const unit = key.unit.replace("^2", "\u00b2").replace("^3", "\u00b3");
  const title = key.default_rule ? `${key.help}; unless given, ${key.default_rule}` : key.help;
  field.inputs.forEach((input) => Object.assign(input, { name, required: key.required }));
  field.show(first);
  field.row = element("div", { className: "field", title },
    element("span", {}, label, " ", element("small", {}, unit)), element("div", {}, ...field.inputs));
  return field;
}
