// SPDX-License-Identifier: GPL-2.0-only

// Minimise T, where for each level k: booked(k) + the sum over orders of part(order) x load(order,
// k) is at most T, and the parts add up to 1.
//
// Eight levels have 40,320 orders, so they enter one at a time (column generation). At given prices
// for the levels' time, the cheapest order follows from an exchange of neighbours: a goes before b
// if price x psPerByte / (1 - 1 / shrinkage) is lower for it. When that order is no cheaper than
// those in the program, no order is.

#include "split.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

// Last, since it defines macros with everyday names.
#include <lpsolve/lp_lib.h>

namespace ns3::themis
{

namespace
{

using Order = std::vector<uint8_t>;

constexpr double TOLERANCE = 1e-9;

std::vector<double>
Divide(std::vector<double> values, double divisor)
{
    std::for_each(values.begin(), values.end(), [&](double& value) { value /= divisor; });
    return values;
}

Order
FindCheapest(const LevelCosts& levels, const std::vector<double>& prices)
{
    const auto getKey = [&](uint8_t k) {
        return levels[k].shrinkage == 1
                   ? std::numeric_limits<double>::infinity()
                   : prices[k] * levels[k].psPerByte / (1 - 1.0 / levels[k].shrinkage);
    };
    Order order(levels.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](uint8_t a, uint8_t b) {
        return getKey(a) < getKey(b);
    });
    return order;
}

/// The program over some orders. lp_solve counts rows and columns from 1; row 0 is the objective.
class LinearProgram
{
  public:
    explicit LinearProgram(const std::vector<double>& booked)
        : m_levels(static_cast<int>(booked.size())),
          m_solver(make_lp(m_levels + 1, 0), delete_lp)
    {
        if (!m_solver)
        {
            throw std::bad_alloc();
        }
        set_verbose(m_solver.get(), NEUTRAL);
        set_scaling(m_solver.get(), SCALE_GEOMETRIC);
        // The dual simplex gives up on some lopsided networks.
        set_simplextype(m_solver.get(), SIMPLEX_PRIMAL_PRIMAL);
        for (int row = 1; row <= m_levels + 1; ++row)
        {
            set_constr_type(m_solver.get(), row, row <= m_levels ? LE : EQ);
            set_rh(m_solver.get(), row, row <= m_levels ? -booked[row - 1] : 1);
        }
        AddColumn(1, std::vector<double>(m_levels, -1), 0);
    }

    void AddColumn(double cost, std::vector<double> loads, double part)
    {
        loads.insert(loads.begin(), cost);
        loads.push_back(part);
        // Loads span twenty powers of ten, so each column is scaled to a largest entry of 1.
        const double largest = m_scales.emplace_back(*std::max_element(loads.begin(), loads.end()));
        std::for_each(loads.begin(), loads.end(), [&](double& load) {
            load = std::abs(load) < largest * TOLERANCE ? 0 : load / largest;
        });
        add_column(m_solver.get(), loads.data());
    }

    /// \return T, and then the part of each order \param[out] prices of the levels
    std::vector<double> Solve(std::vector<double>& prices)
    {
        default_basis(m_solver.get());
        set_presolve(m_solver.get(), PRESOLVE_SENSDUALS, 0);
        std::vector<double> values(get_Ncolumns(m_solver.get()));
        double* duals = nullptr;
        if (solve(m_solver.get()) != OPTIMAL || !get_variables(m_solver.get(), values.data()) ||
            !get_ptr_sensitivity_rhs(m_solver.get(), &duals, nullptr, nullptr))
        {
            throw std::runtime_error("the linear program over dimension orders has no solution");
        }
        std::transform(duals, duals + m_levels, prices.begin(), [](double dual) {
            return std::abs(dual);
        });
        std::transform(values.begin(),
                       values.end(),
                       m_scales.begin(),
                       values.begin(),
                       std::divides<>());
        return values;
    }

  private:
    int m_levels;
    std::vector<double> m_scales; ///< by column

    std::unique_ptr<lprec, void (*)(lprec*)> m_solver;
};

} // namespace

std::vector<double>
GetLoads(const LevelCosts& levels, const Order& order)
{
    std::vector<double> loads(levels.size());
    double part = 1;
    for (uint8_t k : order)
    {
        loads[k] = part * levels[k].psPerByte;
        part /= levels[k].shrinkage;
    }
    return loads;
}

Split
SolveSplit(const LevelCosts& levels, double bytes, std::vector<double> bookedPs)
{
    std::vector<double> prices(levels.size(), 1);
    std::vector<Order> orders = {FindCheapest(levels, prices)};
    // In units of the first order's time, T is near 1.
    const std::vector<double> first = GetLoads(levels, orders[0]);
    const double unit = *std::max_element(first.begin(), first.end());
    bookedPs.resize(levels.size());
    const std::vector<double> booked = Divide(bookedPs, unit * bytes);
    LinearProgram program(booked);
    while (true)
    {
        program.AddColumn(0, Divide(GetLoads(levels, orders.back()), unit), 1);
        const std::vector<double> values = program.Solve(prices);
        const Order next = FindCheapest(levels, prices);
        // By duality no split does better than this, whatever the solver's rounding.
        const std::vector<double> loads = Divide(GetLoads(levels, next), unit);
        const double least =
            (std::inner_product(prices.begin(), prices.end(), loads.begin(), 0.0) +
             std::inner_product(prices.begin(), prices.end(), booked.begin(), 0.0)) /
            std::max(std::accumulate(prices.begin(), prices.end(), 0.0), 1.0);
        if (least < values[0] - TOLERANCE &&
            std::find(orders.begin(), orders.end(), next) == orders.end())
        {
            orders.push_back(next);
            continue;
        }
        Split split{{}, least * unit * bytes};
        for (size_t i = 0; i < orders.size(); ++i)
        {
            if (values[i + 1] > 0)
            {
                split.shares.push_back({orders[i], values[i + 1]});
            }
        }
        return split;
    }
}

Split
SolveSplit(const std::map<Order, std::vector<double>>& orders,
           double bytes,
           std::vector<double> bookedPs)
{
    const std::vector<double>& first = orders.begin()->second;
    const double unit = *std::max_element(first.begin(), first.end());
    LinearProgram program(Divide(std::move(bookedPs), unit * bytes));
    for (const auto& [order, loads] : orders)
    {
        program.AddColumn(0, Divide(loads, unit), 1);
    }
    std::vector<double> prices(first.size());
    const std::vector<double> values = program.Solve(prices);
    Split split{{}, values[0] * unit * bytes};
    auto part = values.begin();
    for (const auto& [order, loads] : orders)
    {
        if (*++part > 0)
        {
            split.shares.push_back({order, *part});
        }
    }
    return split;
}

} // namespace ns3::themis
