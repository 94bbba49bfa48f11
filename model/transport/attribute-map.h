// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ATTRIBUTE_MAP_H
#define THEMIS_ATTRIBUTE_MAP_H

#include "ns3/object-factory.h"

#include <map>
#include <string>

namespace ns3::themis
{

/// Values of attributes by their full names. It does for the objects of one network what
/// Config::SetDefault does for the whole process.
using AttributeMap = std::map<std::string, Ptr<const AttributeValue>>;

/// Stores a value under the name of the type, or the ancestor, that declares the attribute.
/// \throws InputError if there is no such attribute, or the value does not suit it
void Assign(AttributeMap& attributes,
            const TypeId& type,
            const std::string& name,
            const AttributeValue& value);

/// \return whether the user has chosen a value, in the map or with Config::SetDefault
bool IsChosen(const AttributeMap& attributes, const TypeId& type, const std::string& name);

/// Assigns a value unless the user has chosen one, in the map or with Config::SetDefault.
void Suggest(AttributeMap& attributes,
             const TypeId& type,
             const std::string& name,
             const AttributeValue& value);

/// \return a factory with those of the values that apply to a type
ObjectFactory MakeFactory(const TypeId& type, const AttributeMap& attributes);

} // namespace ns3::themis

#endif // THEMIS_ATTRIBUTE_MAP_H
