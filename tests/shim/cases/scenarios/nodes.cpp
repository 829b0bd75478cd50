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

SCENARIO(a_vector_where_cleared_ones_were)
{
    std::map<int, std::vector<double>> halo;
    halo[0];
    std::vector<std::vector<int>> lists(4, std::vector<int>(202));
    lists.clear();
    halo[0].resize(101);
    OFFER(halo[0].data(), 101, MPI_DOUBLE);
}

SCENARIO(a_reference_to_a_key)
{
    struct Load {
        double now, before, limit;
    };
    std::map<int, Load> loads{{0, {}}};
    const int &root = loads.begin()->first;
    MPI_Bcast(&loads.begin()->second.now, 1, MPI_DOUBLE, root, WORLD);
}

class Plain {
    double time = 0;
    int kind = 0;

  public:
    void offer(MPI_Datatype type) { OFFER(this, 1, type); }
};

struct Extended : Plain {
    int count = 0; // in the base's padding
    double weight = 0;
};

SCENARIO(a_base_with_no_virtual_function)
{
    (new Extended)->offer(int_and_double(offsetof(Extended, count), offsetof(Extended, weight)));
}

extern double *shared_field; // as in a header; containers.cpp defines it

SCENARIO(a_global_of_another_unit_where_a_freed_block_was)
{
    int *marks = (int *)malloc(952);
    free(marks);
    shared_field = (double *)malloc(952);
    OFFER(shared_field, 119, MPI_DOUBLE);
}
