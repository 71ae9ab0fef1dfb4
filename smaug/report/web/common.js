"use strict";
// What both pages share. A user's text reaches the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's palette, which stays distinct under colour blindness.
const colours = {
  blue: "#0072b2", orange: "#e69f00", red: "#d55e00", purple: "#cc79a7", green: "#009e73",
  sky: "#56b4e9", grey: "#aab3bf", ink: "#1b2430", muted: "#5d6877", rule: "#e9ecf0",
};

const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), -Infinity);
const smallest = (numbers) => -largest(numbers.map((number) => -number));

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const commas = new Intl.NumberFormat("en-US").format;
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 }).format;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Three digits and a decimal prefix: "25.6 MB". Trailing zeros suit columns, but not axes. */
function prefixed(value, unit = "", keepZeros = false) {
  if (value === 0) return `0 ${unit}`.trim();
  const rounded = Number(value.toPrecision(3));
  const power = Math.max(-5, Math.min(6, Math.floor(Math.log10(Math.abs(rounded)) / 3)));
  const prefix = ["f", "p", "n", "\u00b5", "m", "", "k", "M", "G", "T", "P", "E"][power + 5];
  const scaled = rounded / 1000 ** power;
  const padded = keepZeros && !(power === 0 && Number.isInteger(value));
  return `${padded ? scaled.toPrecision(3) : threeDigits(scaled)} ${prefix}${unit}`.trim();
}

/** The value of a result key, with its unit. */
function formatResult(key, value, keepZeros = true) {
  const { unit } = data.keys[key];
  if (typeof value === "string") return value;
  if (unit === "share") return percent(value);
  if (unit === "mm2") return `${keepZeros && value < 100 ? value.toPrecision(3) : threeDigits(value)} mm\u00b2`;
  return unit === "cycles" ? commas(value) : prefixed(value, unit, keepZeros);
}

/** A label that shows `definition` on hover. */
function defined(label, definition, tag = "span") {
  return element(tag, definition ? { className: "defined", title: definition } : {}, label);
}

function headline(label, definition, value, remark) {
  return element("div", { className: "headline" }, defined(label, definition),
    element("b", {}, value), element("span", {}, remark));
}

function setHeading(title, subtitle) {
  document.title = byId("title").textContent = title;
  byId("subtitle").textContent = subtitle;
  byId("footer").textContent = `Simulated by smaug ${data.version}.`;
}

Object.assign(Chart.defaults, {
  animation: false, maintainAspectRatio: false, color: colours.muted, borderColor: colours.rule,
  devicePixelRatio: Math.max(2, window.devicePixelRatio),
});
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Object.assign(Chart.defaults.plugins.legend, { align: "end" });
Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 10, boxHeight: 7, padding: 14, usePointStyle: true });

/** Draws a chart on the canvas `id`, in place of the one that is there. */
function drawChart(id, configuration) {
  Chart.getChart(id)?.destroy();
  return new Chart(id, configuration);
}

function axis(title, format, more = {}) {
  return {
    title: { display: Boolean(title), text: title }, grid: { borderColor: colours.grey },
    ticks: { callback: (value) => format(value), maxTicksLimit: 7, maxRotation: 0, includeBounds: false }, ...more,
  };
}

/** Its ticks are the powers of ten, with 2 and 5 between them on a short range. */
function logAxis(title, format, min, max) {
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; power++) {
    const steps = max / min > 300 ? [1] : max / min > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
    ticks.push(...steps.map((step) => ({ value: step * 10 ** power })));
  }
  return axis(title, format, {
    type: "logarithmic", min, max,
    ticks: { callback: (value) => format(value), maxRotation: 0 },
    afterBuildTicks: (scale) => { scale.ticks = ticks.filter(({ value }) => value >= min && value <= max); },
  });
}
