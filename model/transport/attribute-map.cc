// SPDX-License-Identifier: GPL-2.0-only

#include "attribute-map.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <cstdlib>
#include <cstring>

namespace ns3::themis
{

namespace
{

/// \return the attributes of a type and its ancestors that a factory can set, by full name
std::map<std::string, TypeId::AttributeInformation>
ListAttributes(TypeId type)
{
    std::map<std::string, TypeId::AttributeInformation> all;
    for (; type != ObjectBase::GetTypeId(); type = type.GetParent())
    {
        for (size_t i = 0; i < type.GetAttributeN(); ++i)
        {
            if (type.GetAttribute(i).flags & TypeId::ATTR_CONSTRUCT)
            {
                all.emplace(type.GetAttributeFullName(i), type.GetAttribute(i));
            }
        }
    }
    return all;
}

std::pair<std::string, TypeId::AttributeInformation>
FindAttribute(const TypeId& type, const std::string& name)
{
    std::vector<std::string> names;
    for (const auto& entry : ListAttributes(type))
    {
        if (entry.second.name == name)
        {
            return entry;
        }
        names.push_back(entry.second.name);
    }
    throw InputError(Concat("unknown attribute ",
                            Quote(name),
                            " of ",
                            type.GetName(),
                            "; choose from ",
                            ListNames(names)));
}

} // namespace

void
Assign(AttributeMap& attributes,
       const TypeId& type,
       const std::string& name,
       const AttributeValue& value)
{
    const auto [fullName, attribute] = FindAttribute(type, name);
    if (!attribute.checker->CreateValidValue(value))
    {
        throw InputError(Concat("the value of ",
                                fullName,
                                " is outside ",
                                attribute.checker->GetUnderlyingTypeInformation()));
    }
    attributes[fullName] = value.Copy();
}

bool
IsChosen(const AttributeMap& attributes, const TypeId& type, const std::string& name)
{
    const auto [fullName, attribute] = FindAttribute(type, name);
    const char* environment = std::getenv("NS_ATTRIBUTE_DEFAULT");
    return attribute.initialValue != attribute.originalInitialValue ||
           attributes.count(fullName) > 0 ||
           (environment && std::strstr(environment, (fullName + "=").c_str()));
}

void
Suggest(AttributeMap& attributes,
        const TypeId& type,
        const std::string& name,
        const AttributeValue& value)
{
    if (!IsChosen(attributes, type, name))
    {
        attributes.emplace(FindAttribute(type, name).first, value.Copy());
    }
}

ObjectFactory
MakeFactory(const TypeId& type, const AttributeMap& attributes)
{
    ObjectFactory factory;
    factory.SetTypeId(type);
    for (const auto& [fullName, attribute] : ListAttributes(type))
    {
        if (const auto found = attributes.find(fullName); found != attributes.end())
        {
            factory.Set(attribute.name, *found->second);
        }
    }
    return factory;
}

} // namespace ns3::themis
