// SPDX-License-Identifier: GPL-2.0
#include "chart.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace srd::bench {
namespace {

// The picture's size, and the edges of the area inside the axes, in pixels.
constexpr double width = 680;
constexpr double height = 340;
constexpr double left = 64;
constexpr double right = 540;
constexpr double top = 48;
constexpr double bottom = 292;

Axis::Tick tick_at(double value)
{
	std::ostringstream label;

	label << value;
	return {value, label.str()};
}

class Canvas {
public:
	Canvas()
	{
		out_ << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='"
		     << height << "' font-family='sans-serif' font-size='12'>\n"
		     << "<rect width='100%' height='100%' fill='white'/>\n"
		     << std::fixed << std::setprecision(1);
	}

	void text(double x, double y, const std::string &anchor, const std::string &words,
		  const std::string &style = {})
	{
		out_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'"
		     << style << '>' << words << "</text>\n";
	}

	void line(const std::vector<std::pair<double, double>> &points, const std::string &colour,
		  const std::string &style = {})
	{
		out_ << "<polyline fill='none' stroke='" << colour << "'" << style << " points='";
		for (const auto &[x, y] : points)
			out_ << x << ',' << y << ' ';
		out_ << "'/>\n";
	}

	std::string finish() const { return out_.str() + "</svg>\n"; }

private:
	std::ostringstream out_;
};

double across(const Chart &chart, double value)
{
	return std::lerp(left, right, chart.x.position(value));
}

double down(const Chart &chart, double value)
{
	return std::lerp(bottom, top, chart.y.position(value));
}

void draw_axes(Canvas &canvas, const Chart &chart)
{
	for (const auto &tick : chart.x.ticks) {
		const double x = across(chart, tick.value);

		canvas.line({{x, top}, {x, bottom}}, "#e4e4e4");
		canvas.text(x, bottom + 16, "middle", tick.label);
	}
	for (const auto &tick : chart.y.ticks) {
		const double y = down(chart, tick.value);

		canvas.line({{left, y}, {right, y}}, "#e4e4e4");
		canvas.text(left - 6, y + 4, "end", tick.label);
	}
	for (const auto &event : chart.events) {
		const double x = across(chart, event.value);

		canvas.line({{x, top}, {x, bottom}}, "black", " stroke-dasharray='4'");
		canvas.text(x, top - 5, "middle", event.label);
	}
	canvas.text((left + right) / 2, height - 10, "middle", chart.x.title);
	canvas.text(-(top + bottom) / 2, 18, "middle", chart.y.title, " transform='rotate(-90)'");
}

void draw_curves(Canvas &canvas, const Chart &chart)
{
	const std::string bold = " stroke-width='2'";
	double y = top;

	std::for_each(chart.curves.rbegin(), chart.curves.rend(), [&](const Chart::Curve &curve) {
		std::vector<std::pair<double, double>> points;

		for (std::size_t i = 0; i < curve.x.size(); i++)
			points.emplace_back(across(chart, curve.x[i]), down(chart, curve.y.at(i)));
		canvas.line(points, curve.colour, bold);
	});
	for (const auto &curve : chart.curves) {
		if (curve.label.empty())
			continue;
		y += 20;
		canvas.line({{right + 14, y}, {right + 34, y}}, curve.colour, bold);
		canvas.text(right + 40, y + 4, "start", curve.label);
	}
}

} // namespace

Axis Axis::linear(const std::string &title, double high)
{
	Axis axis{title, {tick_at(0)}};

	if (high <= 0)
		high = 1;

	double step = std::pow(10, std::floor(std::log10(high)) - 1);

	// Steps of 2, 5 or 10 times a power of ten, and ten of them at most.
	step *= high <= 20 * step ? 2 : high <= 50 * step ? 5 : 10;
	while (axis.ticks.back().value < high)
		axis.ticks.push_back(tick_at(step * static_cast<double>(axis.ticks.size())));
	return axis;
}

Axis Axis::decades(const std::string &title, double low, double high)
{
	Axis axis{title, {tick_at(std::pow(10, std::floor(std::log10(low))))}, true};

	while (axis.ticks.size() < 2 || axis.ticks.back().value < high)
		axis.ticks.push_back(tick_at(10 * axis.ticks.back().value));
	return axis;
}

double Axis::position(double value) const
{
	const double low = ticks.front().value;
	const double high = ticks.back().value;

	value = std::clamp(value, low, high);
	return logarithmic ? std::log(value / low) / std::log(high / low)
			   : (value - low) / (high - low);
}

std::string Chart::to_svg() const
{
	Canvas canvas;

	canvas.text(left, 20, "start", title, " font-size='14' font-weight='bold'");
	draw_axes(canvas, *this);
	draw_curves(canvas, *this);
	return canvas.finish();
}

} // namespace srd::bench
