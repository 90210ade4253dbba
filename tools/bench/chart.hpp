// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <string>
#include <vector>

namespace srd::bench {

struct Axis {
	struct Tick {
		double value;
		std::string label;
	};

	std::string title;
	std::vector<Tick> ticks; // rising; the first and last are the axis's ends
	bool logarithmic = false;

	// From zero, and by powers of ten, each just wide enough for the values.
	static Axis linear(const std::string &title, double high);
	static Axis decades(const std::string &title, double low, double high);

	// From 0 at one end to 1 at the other. A value beyond an end is held there.
	double position(double value) const;
};

struct Chart {
	struct Curve {
		std::string label;
		std::vector<double> x;
		std::vector<double> y;
		std::string colour;
	};

	std::string title;
	Axis x = {};
	Axis y = {};
	// Drawn from last to first. One without a label stays out of the legend.
	std::vector<Curve> curves = {};
	// Dashed lines across the chart, at these values of x.
	std::vector<Axis::Tick> events = {};

	std::string to_svg() const;
};

} // namespace srd::bench
