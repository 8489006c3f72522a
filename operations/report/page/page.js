// Runs in the report's page. It draws a pool's plot and table when the pool is first opened.
const { types, sizes, lists } = JSON.parse(document.getElementById("data").textContent);

const price = (value) => (value === null ? "unknown" : `$${value.toFixed(4)}`);
const COLUMNS = [
  { key: "name", title: "Type", isText: true },
  { key: "arch", title: "Arch", isText: true },
  { key: "cpu", title: "vCPUs" },
  { key: "memory", title: "GiB" },
  { key: "freeCpu", title: "CPU for pods" },
  { key: "freeMemory", title: "GiB for pods" },
  { key: "pods", title: "Pods" },
  { key: "gpus", title: "GPUs" },
  { key: "onDemand", title: "On\u2011demand an hour", show: price },
  { key: "spot", title: "Spot an hour", show: price },
];
const AXES = { cpu: "vCPUs", memory: "Memory (GiB)" };
const SHAPES = { arm64: "triangle", amd64: "circle" };
const darkMode = matchMedia("(prefers-color-scheme: dark)");

function rowsOf(list) {
  return Array.from({ length: list.length / 2 }, (_, index) => {
    const [name, arch, cpu, memoryMiB, onDemand, spot] = types[list[2 * index]];
    const [freeCpu, freeMemory, pods, gpus] = sizes[list[2 * index + 1]];
    const memory = Math.round(memoryMiB / 10.24) / 100;
    return { name, arch, cpu, memory, freeCpu, freeMemory, pods, gpus, onDemand, spot };
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function plotOptions(axis, rows) {
  const isPriced = rows.some(({ onDemand }) => onDemand !== null);
  const [xKey, yKey] = isPriced ? [axis, "onDemand"] : ["cpu", "memory"];
  const scale = (title, label, isMarked) => ({
    type: "logarithmic",
    title: { display: true, text: title, color: colour("faint") },
    grid: { color: colour("line") },
    ticks: { color: colour("faint"), callback: label, maxRotation: 0 },
    afterBuildTicks(built) {
      const marked = isMarked.filter((value) => value >= built.min && value <= built.max);
      if (marked.length > 1) built.ticks = marked.map((value) => ({ value }));
    },
  });
  const doublings = Array.from({ length: 17 }, (_, power) => 2 ** (power - 1));
  const dollars = [0.001, 0.01, 0.1, 1, 10, 100].flatMap((one) => [one, one * 3]);
  return {
    animation: false,
    maintainAspectRatio: false,
    parsing: { xAxisKey: xKey, yAxisKey: yKey },
    scales: {
      x: { ...scale(AXES[xKey], String, doublings), offset: true },
      y: isPriced
        ? scale("On-demand price an hour", (value) => `$${Number(value.toPrecision(2))}`, dollars)
        : scale(AXES.memory, String, doublings),
    },
    plugins: {
      legend: { labels: { color: colour("text"), usePointStyle: true, boxHeight: 8 } },
      tooltip: {
        callbacks: { label: ({ raw }) => `${raw.name}: ${raw.cpu} vCPUs, ${raw.memory} GiB, ${price(raw.onDemand)}` },
      },
    },
  };
}

function plotData(rows) {
  const datasets = Object.entries(SHAPES).map(([arch, pointStyle]) => ({
    label: arch,
    pointStyle,
    pointRadius: 3.5,
    borderColor: colour(arch),
    backgroundColor: `${colour(arch)}55`,
    data: rows.filter((row) => row.arch === arch),
  }));
  return { datasets: datasets.filter(({ data }) => data.length > 0) };
}

function explore(details) {
  const all = rowsOf(lists[details.dataset.list]);
  if (all.length === 0) return;
  const { name } = details.dataset;
  const columns = COLUMNS.filter(({ key }) => all.some((row) => row[key]));
  const isPriced = all.some(({ onDemand }) => onDemand !== null);
  let order = { key: isPriced ? "onDemand" : "name", direction: 1 };

  const filter = element("input", { type: "search", placeholder: "type or architecture", oninput: draw });
  const axis = element(
    "select",
    { onchange: draw },
    ...Object.entries(AXES).map(([value, text]) => new Option(text, value)),
  );
  const status = element("output", {});
  const canvas = element("canvas", {
    role: "img",
    ariaLabel: `${isPriced ? "Price against size" : "Sizes"} in ${name}. The table has the same figures.`,
  });
  const headings = columns.map(({ key, title, isText }) => {
    const onclick = () => {
      order = { key, direction: order.key === key ? -order.direction : 1 };
      draw();
    };
    return element(
      "th",
      { scope: "col", className: isText ? "" : "number" },
      element("button", { type: "button", onclick }, title),
    );
  });
  const body = element("tbody", {});
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  const controls = [
    element("label", {}, "Filter ", filter),
    ...(isPriced ? [element("label", {}, "Size ", axis)] : []),
    status,
  ];
  details.append(
    element("div", { className: "controls" }, ...controls),
    element(
      "div",
      { className: "explorer" },
      element("div", { className: "plot" }, canvas),
      element(
        "div",
        { className: "scrolls", tabIndex: 0, role: "region", ariaLabel: `Instance types of ${name}` },
        table,
      ),
    ),
  );
  const chart = new Chart(canvas, { type: "scatter" });

  /** What is not known comes last, in either direction. */
  function compare({ [order.key]: a }, { [order.key]: b }) {
    if (a === null || b === null) return (a === null) - (b === null);
    return order.direction * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  }

  function draw() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const rows = all.filter((row) => words.every((word) => `${row.name} ${row.arch}`.includes(word))).sort(compare);
    status.value = `${rows.length} of ${all.length} types`;
    for (const [index, { key }] of columns.entries()) {
      headings[index].ariaSort = key !== order.key ? null : order.direction > 0 ? "ascending" : "descending";
    }
    const cells = (row) =>
      columns.map(({ key, isText, show = String }) =>
        element("td", { className: isText ? "" : "number" }, show(row[key])),
      );
    body.replaceChildren(...rows.map((row) => element("tr", {}, ...cells(row))));
    Object.assign(chart, { data: plotData(rows), options: plotOptions(axis.value, all) }).update();
  }

  darkMode.addEventListener("change", draw);
  draw();
}

for (const details of document.querySelectorAll("details")) {
  if (details.open) explore(details);
  else details.addEventListener("toggle", () => explore(details), { once: true });
}
