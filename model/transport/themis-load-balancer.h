// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LOAD_BALANCER_H
#define THEMIS_LOAD_BALANCER_H

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace ns3::themis
{

/**
 * Chooses the entropy of each packet of one Ultra Ethernet connection. Switches hash that value
 * onto a path, and the answer to the packet says how it fared there.
 *
 * Times are in seconds. Use those that you are given: the simulator's clock may be a little ahead.
 */
class LoadBalancer
{
  public:
    enum class Verdict
    {
        GOOD,
        MARKED,  ///< by ECN
        TRIMMED, ///< before the last hop, where another path might have helped
        TIMEOUT,
    };

    struct Setup
    {
        uint32_t entropies; ///< to choose from, numbered from 0; a power of two
        uint64_t seed;      ///< another for each connection, and in each RngRun
        uint32_t source;    ///< NPU
        uint32_t destination;
    };

    using Factory = std::function<std::unique_ptr<LoadBalancer>(const Setup&)>;

    explicit LoadBalancer(const Setup& setup);
    virtual ~LoadBalancer() = default;

    /// \return the entropy of the next packet, below GetEntropies
    virtual uint32_t Choose(double now) = 0;
    /// One ACK gives one verdict, however many packets it covers.
    virtual void Hear(uint32_t entropy, Verdict verdict, double now) = 0;

    uint32_t GetEntropies() const
    {
        return m_entropies;
    }

  protected:
    /// \return a random entropy, from a stream of this connection's own
    uint32_t Draw();

  private:
    uint64_t m_seed;
    uint32_t m_entropies;
    uint32_t m_draws = 0;
};

/**
 * Makes a balancer known to UetTransport's attribute Balancer, and to `--balancer`.
 * \param name of letters, digits and dashes
 * \param factory called for each connection
 * \throws InputError if the name is taken or unfit
 */
void RegisterBalancer(const std::string& name, LoadBalancer::Factory factory);

} // namespace ns3::themis

#endif // THEMIS_LOAD_BALANCER_H
