// Correct: the pointers that are in sight are to bases, which lie ahead of the data.
#include "scenario.h"

#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

struct Weighted {
    int id;
    double weight;
};

static MPI_Datatype int_and_double(MPI_Aint first, MPI_Aint second)
{
    const int lengths[] = {1, 1};
    const MPI_Aint offsets[] = {first, second};
    const MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};
    MPI_Datatype type;
    MPI_Type_create_struct(2, lengths, offsets, types, &type);
    return committed(type);
}

template <typename Map> static void offer_by_peer()
{
    Map halo;
    halo[peer].resize(100);
    OFFER(halo[peer].data(), 100, MPI_DOUBLE);
}

SCENARIO(vectors_in_nodes)
{
    offer_by_peer<std::map<int, std::vector<double>>>();
    offer_by_peer<std::unordered_map<int, std::vector<double>>>();
    std::list<std::vector<int>> list(1, std::vector<int>(9));
    OFFER(list.back().data(), 9, MPI_INT);
}

SCENARIO(structs_in_nodes)
{
    std::list<Weighted> list(3);
    std::map<long, Weighted> map;
    OFFER(&list.front(), 1, int_and_double(0, 8));
    OFFER(&*map.emplace().first, 1, int_and_double(8, 16));
}

struct Shape {
    int *indices = new int[9];
    short corners = 0;
    virtual ~Shape() = default;
    virtual void *data() = 0;
};

struct Solid : Shape {
    int id = 0; // in the base's padding
    double mass = 0;
    double *values = new double[9];
    long spare = 0;
    void *data() override { return values; }
};

SCENARIO(members_of_a_derived_class)
{
    Shape *shape = new Solid;
    OFFER(shape->data(), 9, MPI_DOUBLE);
    OFFER(shape, 1, int_and_double(offsetof(Solid, id), offsetof(Solid, mass)));
}
