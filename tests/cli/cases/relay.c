void update(int *target);

void mps_relay(int *target)
{
    update(target); // relay
}
