"use strict";
// The charts of the whole network. `pick` is called with a layer that was clicked.

const boundColours = {
  compute: colours.blue, dram: colours.orange, scratchpad: colours.red, host: colours.purple,
};

/** Runs of consecutive layers, at most `most` of them: a chart has only so many pixels. */
function groupLayers(layers, most) {
  const size = Math.max(1, Math.ceil(layers.length / most));
  return Array.from({ length: Math.ceil(layers.length / size) },
    (_, group) => layers.slice(group * size, (group + 1) * size));
}

const costliestFirst = (layers) => [...layers].sort((a, b) => b.cycles - a.cycles);

/** Writes `text` from a point on, or else centred on it as far as the chart's width allows. */
function writeOn({ ctx, chartArea: { left, right } }, text, x, y, centred = false) {
  Object.assign(ctx, { font: `12px ${Chart.defaults.font.family}`, fillStyle: colours.ink, textBaseline: "middle" });
  const { width } = ctx.measureText(text);
  ctx.fillText(text, centred ? Math.max(left + 4, Math.min(x - width / 2, right - width)) : x, y);
}

function drawTime(layers, pick) {
  const groups = groupLayers(layers, 300);
  if (groups.length < layers.length) {
    byId("time-caption").append(` Each bar adds up ${groups[0].length} layers.`);
  }
  const parts = [["compute", colours.blue], ["stall", colours.orange], ["host", colours.purple]]
    .filter(([part]) => data.total[`${part}_cycles`] > 0);
  const nameOf = (group) => group[0].name + (group.length > 1 ? ` \u2026 ${group.at(-1).name}` : "");
  const heights = groups.map((group) => sum(group.map((layer) => layer.cycles)));
  const tallest = heights.indexOf(largest(heights));
  const nameTallest = (chart) => {
    if (groups[tallest]?.length !== 1) return;
    const { x, y } = chart.scales;
    writeOn(chart, groups[tallest][0].name, x.getPixelForValue(tallest), y.getPixelForValue(heights[tallest]) - 9, true);
  };
  drawChart("time", {
    type: "bar",
    plugins: [{ afterDatasetsDraw: nameTallest }],
    data: {
      labels: groups.map((group) => group[0].position),
      datasets: parts.map(([label, backgroundColor]) => ({
        label, backgroundColor, pointStyle: "rect", categoryPercentage: 1, barPercentage: 0.82, maxBarThickness: 60,
        data: groups.map((group) => sum(group.map((layer) => layer[`${label}_cycles`]))),
      })),
    },
    options: {
      interaction: { mode: "index", intersect: false },
      onClick: (_, [bar]) => bar && pick(costliestFirst(groups[bar.index])[0]),
      scales: {
        x: {
          stacked: true, title: { display: true, text: "Layer" },
          grid: { display: false, borderColor: colours.grey }, ticks: { maxTicksLimit: 20, maxRotation: 0 },
        },
        y: axis("Cycles", prefixed, { stacked: true, suggestedMax: 1.1 * heights[tallest] }),
      },
      plugins: { tooltip: { callbacks: { title: ([bar]) => nameOf(groups[bar.dataIndex]) } } },
    },
  });
}

function drawRoofline(allLayers, pick) {
  const caption = byId("roofline-caption");
  const working = allLayers.filter((layer) => layer.macs > 0 && layer.cycles > 0);
  if (working.length === 0) {
    caption.textContent = "No layer has multiply-accumulates.";
    return;
  }
  const layers = costliestFirst(working).slice(0, 500);
  if (layers.length < working.length) caption.append(` Only the ${layers.length} costliest are drawn.`);
  if (layers.some((layer) => layer.dram_bytes === 0)) caption.append(" Triangles touch no DRAM.");

  const { peakMacsPerCycle: peak, peakBytesPerCycle: bandwidth } = data.machine;
  const ridge = bandwidth ? peak / bandwidth : 1;
  const intensity = (layer) => layer.macs / layer.dram_bytes;
  const rate = (layer) => layer.macs / layer.cycles;
  if (bandwidth && layers.some((layer) => rate(layer) > bandwidth * intensity(layer))) {
    caption.append(" Prefetch can lift a layer above the slope.");
  }
  const intensities = [ridge, ...layers.map(intensity).filter(Number.isFinite)];
  const [left, right] = [smallest(intensities) / 2, largest(intensities) * 2.5];
  const rates = [peak, ...layers.map(rate)];

  const datasets = Object.entries(boundColours).map(([label, colour]) => {
    const own = layers.filter((layer) => layer.bound === label);
    const radius = own.map((layer) => 2.5 + 6 * Math.sqrt(layer.cycles / layers[0].cycles));
    return {
      label, backgroundColor: `${colour}b0`, borderColor: "#fff", borderWidth: 0.75,
      pointRadius: radius, pointHoverRadius: radius,
      pointStyle: own.map((layer) => (layer.dram_bytes > 0 ? "circle" : "triangle")),
      data: own.map((layer) => ({ x: Math.min(intensity(layer), right / 1.2), y: rate(layer), layer })),
    };
  }).filter((dataset) => dataset.data.length > 0);
  datasets.push({
    label: `peak: ${commas(Math.round(peak))} MACs${bandwidth ? ` and ${prefixed(bandwidth, "B")}` : ""} a cycle`,
    showLine: true, borderColor: colours.ink, backgroundColor: colours.ink, borderWidth: 1.5,
    pointStyle: "line", pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0,
    data: [{ x: left, y: bandwidth ? left * bandwidth : peak }, { x: ridge, y: peak }, { x: right, y: peak }],
  });
  drawChart("roofline", {
    type: "scatter",
    data: { datasets },
    options: {
      onClick: (_, [point]) => {
        const layer = point && datasets[point.datasetIndex].data[point.index].layer;
        if (layer) pick(layer);
      },
      scales: {
        x: logAxis("MACs per DRAM byte", threeDigits, left, right),
        y: logAxis("MACs per cycle", threeDigits, Math.min(smallest(rates) / 1.6, peak / 5), largest(rates) * 1.5),
      },
      plugins: { tooltip: {
        filter: ({ raw }) => raw.layer,
        callbacks: { label: ({ raw: { layer } }) => `${layer.name}: ${percent(layer.utilization)} utilization` },
      } },
    },
  });
}

/** Bars for the non-zero `parts`, each with its value written beside it. */
function drawParts(id, parts, unit, colour) {
  const entries = parts.filter(([, value]) => value > 0).sort((a, b) => b[1] - a[1]);
  const writeValues = (chart) => chart.getDatasetMeta(0).data.forEach(
    ({ x, y }, bar) => writeOn(chart, prefixed(entries[bar][1], unit, true), x + 5, y));
  drawChart(id, {
    type: "bar",
    data: {
      labels: entries.map(([label]) => label),
      datasets: [{ data: entries.map(([, value]) => value), backgroundColor: colour, maxBarThickness: 16, categoryPercentage: 0.85 }],
    },
    plugins: [{ afterDatasetsDraw: writeValues }],
    options: {
      indexAxis: "y", events: [], layout: { padding: { right: 58 } }, plugins: { legend: { display: false } },
      scales: {
        x: { display: false, max: entries[0]?.[1] },
        y: { grid: { display: false, borderColor: colours.grey }, ticks: { autoSkip: false } },
      },
    },
  });
}

function drawOccupancy(layers) {
  const { scratchpads, clockHz } = data.machine;
  const groups = groupLayers(layers, 1000);
  const datasets = scratchpads.map(({ name, bytes }, position) => {
    const points = groups.map((group) => ({
      x: group[0].start / clockHz, name: group[0].name,
      y: largest(group.map((layer) => layer.occupied[position])) / bytes,
    }));
    if (points.length > 0) points.push({ ...points.at(-1), x: data.total.seconds });
    const colour = [colours.green, colours.blue, colours.orange, colours.purple][position];
    return {
      label: `${name} (${binarySize(bytes)})`, data: points, stepped: true, pointStyle: "rect", pointRadius: 0, borderWidth: 1.5,
      borderColor: colour, backgroundColor: `${colour}30`, fill: scratchpads.length === 1, clip: 2,
    };
  });
  drawChart("occupancy", {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: axis("Time", (value) => prefixed(value, "s"), { type: "linear", min: 0, max: data.total.seconds }),
        y: { ...axis("In use"), min: 0, max: 1, ticks: { stepSize: 0.5, callback: (share) => `${100 * share}%` } },
      },
      plugins: { tooltip: { callbacks: {
        title: ([point]) => point.raw.name, label: ({ dataset, raw }) => `${dataset.label}: ${percent(raw.y)}`,
      } } },
    },
  });
}

/** Scratchpads are sized in powers of two. */
function binarySize(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${threeDigits(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}
