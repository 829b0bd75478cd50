/* The roles of calls.def. Each is (C type, name, what it adds to the description `call`). */
#ifndef MPISLICE_SHIM_ROLES_H
#define MPISLICE_SHIM_ROLES_H

#define SEND_SIDE call.send.given
#define RECV_SIDE call.receive.given

#define SEND_BUFFER (const void *, sendbuf, SEND_SIDE.address = sendbuf)
#define SEND_COUNT (int, sendcount, SEND_SIDE.count = sendcount)
#define SEND_COUNTS (const int *, sendcounts, SEND_SIDE.counts = sendcounts)
#define SEND_TYPE (MPI_Datatype, sendtype, SEND_SIDE.type = sendtype)
#define SEND_TYPES (const MPI_Datatype *, sendtypes, SEND_SIDE.types = sendtypes)
#define SEND_PLACES(type, unit)                                                                    \
    (const type *, sdispls, SEND_SIDE.displacements = sdispls;                                     \
     SEND_SIDE.form = unit##_DISPLACEMENTS)
#define SEND_DATA SEND_BUFFER, SEND_COUNT, SEND_TYPE
#define SEND_DATA_V SEND_BUFFER, SEND_COUNTS, SEND_PLACES(int, ELEMENT), SEND_TYPE
#define SEND_DATA_W(type, unit) SEND_BUFFER, SEND_COUNTS, SEND_PLACES(type, unit), SEND_TYPES

#define RECV_BUFFER (void *, recvbuf, RECV_SIDE.address = recvbuf)
#define RECV_COUNT (int, recvcount, RECV_SIDE.count = recvcount)
#define RECV_COUNTS (const int *, recvcounts, RECV_SIDE.counts = recvcounts)
#define RECV_TYPE (MPI_Datatype, recvtype, RECV_SIDE.type = recvtype)
#define RECV_TYPES (const MPI_Datatype *, recvtypes, RECV_SIDE.types = recvtypes)
#define RECV_PLACES(type, unit)                                                                    \
    (const type *, rdispls, RECV_SIDE.displacements = rdispls;                                     \
     RECV_SIDE.form = unit##_DISPLACEMENTS)
#define RECV_DATA RECV_BUFFER, RECV_COUNT, RECV_TYPE
#define RECV_DATA_V RECV_BUFFER, RECV_COUNTS, RECV_PLACES(int, ELEMENT), RECV_TYPE
#define RECV_DATA_W(type, unit) RECV_BUFFER, RECV_COUNTS, RECV_PLACES(type, unit), RECV_TYPES

/* Arguments that serve both sides. */
#define BUFFER (void *, buffer, SEND_SIDE.address = RECV_SIDE.address = buffer)
#define COUNT (int, count, SEND_SIDE.count = RECV_SIDE.count = count)
#define TYPE (MPI_Datatype, type, SEND_SIDE.type = RECV_SIDE.type = type)
#define SHARES (const int *, counts, SEND_SIDE.counts = counts; SEND_SIDE.form = COUNTS)

#define DEST (int, dest, call.dest = dest)
#define SOURCE (int, source, call.source = source)
#define SEND_TAG (int, sendtag, call.send_tag = sendtag)
#define RECV_TAG (int, recvtag, call.receive_tag = recvtag)
#define ROOT (int, root, call.root = root)
#define OP (MPI_Op, op, call.op = op)
#define COMM (MPI_Comm, comm, call.comm_handle = comm)
#define OLD_COMM (MPI_Comm *, comm, call.comm_handle = comm ? *comm : MPI_COMM_NULL)
#define NEW_COMM (MPI_Comm *, newcomm, call.new_comm = newcomm)
#define REQUEST (MPI_Request *, request, call.request = request)
#define MESSAGE (MPI_Message *, message, call.message = message)
#define FLAG (int *, flag, call.flag = flag)
#define STATUS                                                                                     \
    (MPI_Status *, status, MPI_Status own_status;                                                  \
     call.status = status = status == MPI_STATUS_IGNORE ? &own_status : status)

/* A datatype constructor's ingredients go on the sending side. */
#define BLOCKS SEND_COUNT
#define LENGTHS SEND_COUNTS
#define OLD_TYPE SEND_TYPE
#define OLD_TYPES (const MPI_Datatype *, types, SEND_SIDE.types = types; SEND_SIDE.form = COUNTS)
#define NEW_TYPE (MPI_Datatype *, newtype, call.new_type = newtype)

/* Arguments that are only passed on. */
#define OTHER(type, name) (type, name, )
#define INT(name) OTHER(int, name)
#define INTS(name) OTHER(const int *, name)
#define AINT(name) OTHER(MPI_Aint, name)
#define AINTS(name) OTHER(const MPI_Aint *, name)
#define INFO OTHER(MPI_Info, info)
#define GROUP OTHER(MPI_Group, group)

#endif
