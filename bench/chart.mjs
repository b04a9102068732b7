const ROW = 26;
const LEFT = 300;
const BAR = 380;

/** Horizontal bars on a linear scale, as SVG. `bars` are `{ label, ms, ours }`. */
export function barChart(title, bars) {
  const longest = Math.max(...bars.map(({ ms }) => ms));
  const rows = bars.map(({ label, ms, ours }, index) => {
    const y = 44 + index * ROW;
    const width = Math.max(1, (ms / longest) * BAR).toFixed(1);
    return `<text x="${LEFT - 8}" y="${y + 13}" text-anchor="end">${label}</text>
<rect x="${LEFT}" y="${y}" width="${width}" height="17" fill="${ours ? '#1f6feb' : '#8b949e'}"/>
<text x="${LEFT + Number(width) + 6}" y="${y + 13}">${ms.toPrecision(2)} ms</text>`;
  });
  const size = `width="${LEFT + BAR + 70}" height="${56 + bars.length * ROW}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" role="img">
<title>${title}</title>
<rect ${size} fill="white"/>
<text x="12" y="24" font-weight="bold">${title}</text>
${rows.join('\n')}
</svg>
`;
}
