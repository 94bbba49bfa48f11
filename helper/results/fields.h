// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FIELDS_H
#define THEMIS_FIELDS_H

#include "result-fields.h"

// The one description of each result. JSON, CSV, metrics and the manual's reference come from it.

namespace ns3::themis
{

/// Ends the key of a list with a number for each dimension.
inline const std::string PER_DIMENSION = "_per_dimension";

/// How a key's value comes from a result, and goes back into one.
template <typename T>
struct FieldAccess
{
    std::function<Json(const T&)> write;         ///< gives a discarded value to leave the key out
    std::function<void(T&, const Json&)> read{}; ///< null if it follows from other keys
};

template <typename T>
struct Field
{
    const char* key;
    FieldAccess<T> access;
    const char* help = "";
    Metric metric{}; ///< has a place if the value is a number, or holds some
    /// If it holds some: how their names may end, with * for any text.
    std::vector<std::string> members{};
};

template <typename T>
using Fields = std::vector<Field<T>>;

template <typename Value>
Json
OnlyIf(bool given, const Value& value)
{
    return given ? Json(value) : Json(Json::value_t::discarded);
}

template <typename T>
Json
WriteFields(const T& result, const Fields<T>& fields, Json entry = Json::object())
{
    for (const Field<T>& field : fields)
    {
        if (Json value = field.access.write(result); !value.is_discarded())
        {
            entry[field.key] = std::move(value);
        }
    }
    return entry;
}

template <typename T>
T
ReadFields(const Json& entry, const Fields<T>& fields)
{
    T result;
    for (const Field<T>& field : fields)
    {
        if (field.access.read && entry.contains(field.key) && !entry[field.key].is_null())
        {
            field.access.read(result, entry[field.key]);
        }
    }
    return result;
}

template <typename T, typename Value>
FieldAccess<T>
Always(Value T::*member)
{
    return {[=](const T& from) { return Json(from.*member); },
            [=](T& to, const Json& value) { to.*member = value.get<Value>(); }};
}

template <typename T, typename Value>
FieldAccess<T>
OrNull(std::optional<Value> T::*member)
{
    return {[=](const T& from) { return from.*member ? Json(*(from.*member)) : Json(); },
            [=](T& to, const Json& value) { to.*member = value.get<Value>(); }};
}

/// Leaves the key out where it would be null or empty.
template <typename T>
FieldAccess<T>
IfAny(const FieldAccess<T>& access)
{
    return {[write = access.write](const T& from) {
                const Json value = write(from);
                return OnlyIf(!value.empty() && value != "", value);
            },
            access.read};
}

template <typename T, typename Item>
FieldAccess<T>
ListOf(std::vector<Item> T::*member, const Fields<Item>& fields)
{
    return {[=](const T& from) {
                Json list = Json::array();
                for (const Item& item : from.*member)
                {
                    list.push_back(WriteFields(item, fields));
                }
                return list;
            },
            [=](T& to, const Json& list) {
                for (const Json& item : list)
                {
                    (to.*member).push_back(ReadFields(item, fields));
                }
            }};
}

template <typename T, typename Part>
FieldAccess<T>
PartOf(std::optional<Part> T::*member, const Fields<Part>& fields)
{
    return {
        [=](const T& from) { return from.*member ? WriteFields(*(from.*member), fields) : Json(); },
        [=](T& to, const Json& value) { to.*member = ReadFields(value, fields); }};
}

/// Numbers by name, as an object in their order.
template <typename T>
FieldAccess<T>
ByName(std::vector<std::pair<std::string, double>> T::*member)
{
    return {[=](const T& from) {
                return ToJson(SettingValues((from.*member).begin(), (from.*member).end()));
            },
            [=](T& to, const Json& value) {
                for (const auto& item : value.items())
                {
                    (to.*member).emplace_back(item.key(), item.value().get<double>());
                }
            }};
}

/// Their order is that of summary.json.
const Fields<RunResult>& GetRunFields();
const Fields<JobResult>& GetJobFields();
const Fields<ServingResult>& GetServingFields();
const Fields<FlowResult>& GetFlowFields();
const Fields<Explanation>& GetExplanationFields();

/// \return Field::members for what GetFlowFields describes
std::vector<std::string> ListFlowMembers();

/// \return the fields of a run or a job, and then those that it has if it serves requests
template <typename T>
Fields<T>
WithServing(Fields<T> fields)
{
    for (const Field<ServingResult>& field : GetServingFields())
    {
        const FieldAccess<ServingResult>& access = field.access;
        fields.push_back({field.key,
                          {[&access](const T& from) {
                               return from.serving ? access.write(*from.serving) : OnlyIf(false, 0);
                           },
                           [&access](T& to, const Json& value) {
                               access.read(to.serving ? *to.serving : to.serving.emplace(), value);
                           }},
                          field.help,
                          field.metric,
                          field.members});
    }
    return fields;
}

} // namespace ns3::themis

#endif // THEMIS_FIELDS_H
