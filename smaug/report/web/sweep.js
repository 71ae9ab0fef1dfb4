"use strict";
// The page of a sweep: the Pareto plot and the table of designs.

const labels = {
  cycles: "Cycles", seconds: "Latency", energy_joules: "Energy", area_mm2: "Area", power_watts: "Power",
  dram_bytes: "DRAM traffic", utilization: "Utilization", bound: "Bound by",
};
const labelOf = (key) => labels[key] ?? key;
const isResult = (column) => Object.hasOwn(data.keys, column);
const isNumber = (cell) => cell !== "" && Number.isFinite(Number(cell));

const designs = data.rows.map((row) => Object.fromEntries(data.columns.map(
  (column, at) => [column, isResult(column) && isNumber(row[at]) ? Number(row[at]) : row[at]])));
const runs = (design) => !design.error;
const isAllowed = (design) => design.within_limits !== "0";
const isOnFront = (design) => /^(1|true)$/i.test(design.pareto);
const distinct = (key, among) => [...new Set(among.map((design) => design[key]))];

const varied = data.columns.filter((column) => !isResult(column) && !["model", "within_limits", "pareto", "error"].includes(column));
const figures = data.columns.filter((column) => isResult(column) && column !== "bound");
const objectives = data.objectives.filter((key) => figures.includes(key));
const isBetterHigh = (key) => data.maximised.includes(key) || (key === "utilization" && !objectives.includes(key));
const isSample = data.designs > designs.length;
const ofChosenModel = () => designs.filter((design) => (design.model ?? "") === byId("model").value);

function plotAxis(key, values) {
  const [least, most] = [smallest(values), largest(values)];
  const format = (value) => (data.keys[key].unit === "cycles" ? prefixed(value) : formatResult(key, value, false));
  if (least > 0 && most > 4 * least) return logAxis(labelOf(key), format, least / 1.12, most * 1.12);
  return axis(labelOf(key), format, { grace: "4%" });
}

/** A colour for each value of a setting: a ramp, since the values of most settings have an order. */
function ramp(count) {
  const stops = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [240, 200, 30]];
  return Array.from({ length: count }, (_, step) => {
    const at = count === 1 ? 1 : (step / (count - 1)) * (stops.length - 1);
    const [from, to] = [stops[Math.floor(at)], stops[Math.ceil(at)]];
    return from.map((channel, c) => Math.round(channel + (to[c] - channel) * (at % 1))).join(" ");
  });
}

/** The allowed designs that none beats on both axes, in order. */
function staircase(points, x, y) {
  const [across, up] = [x, y].map((key) => (isBetterHigh(key) ? -1 : 1));
  const steps = [];
  const allowed = points.filter(({ design }) => isAllowed(design));
  for (const point of allowed.sort((a, b) => across * (a.x - b.x) || up * (a.y - b.y))) {
    if (steps.length === 0 || up * point.y < up * steps.at(-1).y) steps.push(point);
  }
  return steps;
}

function drawPareto() {
  const [x, y, setting] = ["x", "y", "colour"].map((id) => byId(id).value);
  const shown = ofChosenModel().filter(runs);
  const points = shown.map((design) => ({ x: design[x], y: design[y], design }));
  const values = distinct(setting, shown);
  const datasets = ramp(values.length).map((colour, at) => {
    const own = points.filter(({ design }) => design[setting] === values[at]);
    const style = (onFront, off) => own.map(({ design }) => (isOnFront(design) ? onFront : off));
    return {
      label: values[at] ?? "designs", data: own, backgroundColor: `rgb(${colour})`, pointHoverRadius: 7,
      pointBackgroundColor: style(`rgb(${colour})`, `rgb(${colour} / 0.55)`), pointRadius: style(4.5, 2.75),
      pointBorderColor: style(colours.ink, "transparent"), pointBorderWidth: 1, borderWidth: 0,
    };
  });
  datasets.push({
    label: "best on these two axes", data: staircase(points, x, y), showLine: true, stepped: true,
    borderColor: colours.ink, backgroundColor: colours.ink, borderWidth: 1, pointRadius: 0, pointStyle: "line", order: 1,
  });
  drawChart("pareto", {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", intersect: true },
      scales: { x: plotAxis(x, shown.map((design) => design[x])), y: plotAxis(y, shown.map((design) => design[y])) },
      plugins: {
        legend: {
          display: values.length <= 16, position: "right", align: "start",
          title: { display: true, text: setting, position: "start", font: { weight: "bold" } },
          // A legend would otherwise take the faint colour of its first point.
          labels: { generateLabels: (chart) => Chart.defaults.plugins.legend.labels.generateLabels(chart)
            .map((item) => ({ ...item, fillStyle: datasets[item.datasetIndex].backgroundColor })) },
        },
        tooltip: {
          displayColors: false,
          filter: (_, at) => at === 0,
          callbacks: {
            title: ([point]) => point && [x, y].map((key) => `${labelOf(key)} ${formatResult(key, point.raw.design[key])}`).join(", "),
            label: ({ raw: { design } }) => varied.map((key) => `${key} = ${design[key]}`),
          },
        },
      },
    },
  });
}

function showDesigns() {
  const choice = byId("show").value;
  const setting = (key) => ({
    label: key, cell: (design) => design[key], startsAscending: true,
    value: (design) => (isNumber(design[key]) ? Number(design[key]) : design[key]),
  });
  const figure = (key) => ({
    label: labelOf(key), definition: data.keys[key].definition, startsAscending: true,
    value: (design) => design[key], cell: (design) => formatResult(key, design[key]),
  });
  const results = [...new Set([...objectives, "seconds", "energy_joules", "area_mm2", "dram_bytes", "utilization", "bound"])];
  const columns = [...varied.map(setting), ...(choice === "failed"
    ? [{ ...setting("error"), className: "prose" }]
    : results.filter((key) => data.columns.includes(key)).map(figure))];
  const keeps = { front: isOnFront, all: runs, failed: (design) => !runs(design) }[choice];
  new SortableTable(byId("designs"), columns, ofChosenModel().filter(keeps)).sortBy(Math.min(varied.length, columns.length - 1));
}

function showHeadlines() {
  const own = ofChosenModel(), working = own.filter(runs), allowed = working.filter(isAllowed);
  const range = (key) => {
    const values = allowed.map((design) => design[key]);
    const [low, high] = [smallest(values), largest(values)].map((value) => formatResult(key, value));
    const label = labelOf(key).replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
    return isBetterHigh(key) ? headline(`Most ${label}`, data.keys[key].definition, high, `down to ${low}`)
      : headline(`Least ${label}`, data.keys[key].definition, low, `up to ${high}`);
  };
  byId("headlines").replaceChildren(
    headline(isSample ? "Designs shown" : "Designs", "", commas(own.length), own.length > working.length
      ? `${commas(own.length - working.length)} cannot run the model` : "all run the model"),
    headline("On the front", "No other design is as good in every objective and better in one.",
      commas(own.filter(isOnFront).length), `over ${objectives.map(labelOf).join(", ").toLowerCase()}`),
    ...(allowed.length > 0 ? objectives.map(range) : []));
}

function showSweep() {
  const fill = (id, options, chosen, onchange) => {
    byId(id).append(...options.map((option) => new Option(id === "model" ? option : labelOf(option), option, false, option === chosen)));
    byId(id).onchange = onchange;
  };
  const showModel = () => {
    showHeadlines();
    drawPareto();
    showDesigns();
  };
  const models = distinct("model", designs).map((model) => model ?? "");
  const [up, across] = new Set([...objectives, "cycles", "area_mm2"]);
  setHeading(data.title, varied.map((key) => `${key} (${counted(distinct(key, designs).length, "value")})`).join("  \u00b7  "));
  byId("caption").textContent = "Outlined designs are on the front. Hover over a design for its settings."
    + (isSample ? ` Of the sweep's ${commas(data.designs)} designs, the page has the front and a random sample.` : "");
  byId("model-choice").hidden = models.length < 2;
  fill("model", models, models[0], showModel);
  fill("x", figures, across, drawPareto);
  fill("y", figures, up, drawPareto);
  fill("colour", [...varied, ...data.columns.filter((column) => column === "within_limits")], varied[0], drawPareto);
  byId("show").onchange = showDesigns;
  showModel();
}

showSweep();
